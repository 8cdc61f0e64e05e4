FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm prune --omit=dev && node scripts/install-binding.js \
  && mkdir /app && cp -r bin config dist node_modules package.json sample LICENSE /app

FROM node:22-bookworm-slim
COPY --from=build /app /app
RUN ln -s /app/bin/spinifex.js /usr/local/bin/spinifex && install -d -o node -g node /data
USER node
VOLUME /data
EXPOSE 8080
HEALTHCHECK --start-period=5m \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8080/api/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["spinifex"]
CMD ["--bind", "0.0.0.0", "--data-dir", "/data"]
