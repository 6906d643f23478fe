import { useId, type ReactNode } from "react";

interface CardProps {
  title: string;
  note?: ReactNode;
  tools?: ReactNode;
  /** For a table or list that runs from edge to edge. */
  flush?: boolean;
  /** For a skip link to lead to. */
  anchor?: string;
  children: ReactNode;
}

export function Card({ title, note, tools, flush, anchor, children }: CardProps) {
  const id = useId();
  return (
    <section id={anchor} tabIndex={anchor ? -1 : undefined} className="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {note && <span className="muted small">{note}</span>}
        {tools && <div className="row">{tools}</div>}
      </header>
      {flush ? children : <div className="card-body stack">{children}</div>}
    </section>
  );
}

export function PageHead({ title, badges, children }: { title: string; badges?: ReactNode; children?: ReactNode }) {
  return (
    <div className="page-head">
      <title>{`${title} · Kerf`}</title>
      <div className="row">
        <h1>{title}</h1>
        {badges}
      </div>
      <div className="row">{children}</div>
    </div>
  );
}
