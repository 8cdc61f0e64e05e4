import type { ComponentChildren, VNode } from 'preact';
import type { Resource } from '../api.ts';

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}

export function Problem({ children }: { children: ComponentChildren }): VNode {
  return (
    <div class="problem" role="alert">
      {children}
    </div>
  );
}

/** Shows a resource, or that it is on its way, or why it is not. */
export function Await<T>({ of, children }: { of: Resource<T>; children: (data: T) => ComponentChildren }): VNode {
  if (of.data !== undefined)
    return (
      <div class="loaded" aria-busy={of.isLoading}>
        {children(of.data)}
      </div>
    );
  if (of.isLoading || !of.error)
    return (
      <p class="loading" role="status">
        Loading…
      </p>
    );
  return (
    <Problem>
      <span>{of.error}</span>
      <button type="button" onClick={of.reload}>
        Try again
      </button>
    </Problem>
  );
}

export function Card({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <section class="card">
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Badge({ tone, children }: { tone?: 'good' | 'bad'; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone ?? ''}`}>{children}</span>;
}

/** An archived URL is hostile text: it is never a link, and cannot turn the text around it. */
export function Url({ children }: { children: string }): VNode {
  const shown = children.replace(/\p{Cf}/gu, encodeURIComponent);
  return <span class="url">{shown.length > 400 ? `${shown.slice(0, 400)}…` : shown}</span>;
}
