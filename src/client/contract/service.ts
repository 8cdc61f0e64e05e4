import { json, type Operations, plainText } from './operation.ts';

export const SERVICE = {
  listCollections: {
    method: 'GET',
    path: '/api/collections',
    summary: 'List the collections',
    role: 'anyone',
    exposure: 'harmless',
    answers: { 200: json('Their names, in order', 'Names') },
  },
  getHealth: {
    method: 'GET',
    path: '/api/health',
    summary: 'Ask whether the server is alive',
    role: 'anyone',
    exposure: 'harmless',
    answers: { 200: json('It is', 'Health') },
  },
  getReadiness: {
    method: 'GET',
    path: '/api/ready',
    summary: 'Ask whether every collection is fit to serve; 503 if not',
    role: 'anyone',
    exposure: 'harmless',
    answers: {
      200: json('Every collection is', 'Ready'),
      503: {
        description: 'What is not fit, which the public listener leaves out. Text if the server is stopping',
        content: { 'application/json': 'Unready', 'text/plain': 'text' },
      },
    },
  },
  getStatus: {
    method: 'GET',
    path: '/api/status',
    summary: "Get each collection's state, size, jobs and replication",
    role: 'anyone',
    answers: { 200: json('The status', 'ServerStatus') },
  },
  getMetrics: {
    method: 'GET',
    path: '/api/metrics',
    summary: 'Get metrics for Prometheus',
    role: 'anyone',
    answers: { 200: plainText("Prometheus's text format") },
  },
} as const satisfies Operations;

const OPEN_READ = { method: 'GET', role: 'anyone' } as const;
const PAGE = { 200: { description: 'The page', content: { 'text/html': 'text' } } } as const;

export const DASHBOARD = {
  getDashboard: { ...OPEN_READ, path: '/', summary: 'Open the dashboard', answers: PAGE },
  getApiDocs: { ...OPEN_READ, path: '/api', summary: 'Read these docs', answers: PAGE },
  getConfig: {
    ...OPEN_READ,
    path: '/config.json',
    summary: 'Get the settings that a client can use, and who it is',
    answers: { 200: json('The settings', 'Config') },
  },
  getOpenApi: {
    ...OPEN_READ,
    path: '/swagger.json',
    summary: 'Get the OpenAPI document',
    answers: { 200: json('This document', 'OpenApiDocument') },
  },
  getDashboardScript: {
    ...OPEN_READ,
    path: '/dashboard.js',
    summary: 'Get a part of the dashboard',
    answers: { 200: { description: 'Its script', content: { 'text/javascript': 'text' } } },
  },
  getDashboardStyles: {
    ...OPEN_READ,
    path: '/dashboard.css',
    summary: 'Get a part of the dashboard',
    answers: { 200: { description: 'Its styles', content: { 'text/css': 'text' } } },
  },
  getDashboardIcon: {
    ...OPEN_READ,
    path: '/favicon.svg',
    summary: 'Get a part of the dashboard',
    answers: { 200: { description: 'Its icon', content: { 'image/svg+xml': 'text' } } },
  },
} as const satisfies Operations;
