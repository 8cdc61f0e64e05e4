import { render } from 'preact';
import { App } from './app.tsx';
import { Problem } from './parts/states.tsx';
import { startSession } from './session.ts';

const root = document.body.appendChild(document.createElement('div'));
startSession((session) => render(<App session={session} />, root)).catch((error) =>
  render(
    <main>
      <Problem>{error.message}</Problem>
    </main>,
    root,
  ),
);
