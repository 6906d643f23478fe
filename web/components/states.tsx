import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Inbox, LoaderCircle, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useAt, useRewind } from "../address.ts";
import { hasCode, RequestError } from "../api/client.ts";
import { asSentence } from "../format.ts";
import type { Tone } from "./badge.tsx";

interface MessageProps {
  tone?: Tone;
  icon?: LucideIcon;
  title: string;
  /** What to do about it. */
  children: ReactNode;
  actions?: ReactNode;
}

/** Stands in for content that there is none of. */
export function Placeholder({ tone = "plain", icon: Icon = Inbox, title, children, actions }: MessageProps) {
  return (
    <div className="placeholder" data-tone={tone} role={tone === "bad" ? "alert" : undefined}>
      <Icon aria-hidden className={Icon === LoaderCircle ? "spin" : undefined} />
      <strong>{title}</strong>
      <p className="muted">{children}</p>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

/** Stands above content that needs a caveat. */
export function Notice({ tone = "warn", icon: Icon = TriangleAlert, title, children, actions }: MessageProps) {
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "note"}>
      <Icon aria-hidden />
      <p>
        <strong>{title}</strong> {children}
      </p>
      {actions}
    </div>
  );
}

export function Loading({ what }: { what: string }) {
  return (
    <div role="status" className="loading">
      <Placeholder icon={LoaderCircle} title={`Loading ${what}`}>
        A long log takes a while to open. If this lasts over a minute, look at the server’s own log.
      </Placeholder>
    </div>
  );
}

/** For an answer that is partial. With `alone`, nothing of it is there to show yet. */
export function StillReading({ alone = false }: { alone?: boolean }) {
  const Message = alone ? Placeholder : Notice;
  return (
    <Message tone="plain" icon={LoaderCircle} title={alone ? "Still reading" : "Still reading."}>
      The older part of this range appears as the log is read.
    </Message>
  );
}

const UNEXPECTED = ["Something failed", "Try again, or look at the server’s own log."] as const;
const FAILURES = new Map<string, readonly [title: string, advice: string]>(
  Object.entries({
    Unreachable: ["Disconnected", "Check that it runs, and your tunnel or port-forward. This page keeps trying."],
    BadRequest: ["Kerf cannot use this request", "Correct it, and try again."],
    Unauthorized: ["A token is needed", "Enter one at the top of the page."],
    Forbidden: ["Not allowed", "Ask whoever runs this server for access."],
    NotFound: ["Not found", "Check the name and the time: the log may no longer reach back to it."],
    Conflict: ["That cannot be done now", "Look at the present state before you try again."],
    TooLarge: ["That is too large", "Ask for less."],
    Busy: ["The server is busy", "Try again in a moment."],
    LogUnreadable: ["This log cannot be read", "The Audit view shows how far its chain is sound."],
    Unavailable: ["Not available", "Try again, or look at the server’s own log."],
    Internal: UNEXPECTED,
  } as const satisfies Record<RequestError["code"], unknown>),
);

export function describeFailure(error: Error) {
  const [title, advice] = (error instanceof RequestError ? FAILURES.get(error.code) : undefined) ?? UNEXPECTED;
  return { title, text: `${asSentence(error.message)} ${advice}` };
}

export function FailureNotice({ error }: { error: Error | null }) {
  if (!error) return null;
  const { title, text } = describeFailure(error);
  return (
    <Notice tone="bad" icon={CircleAlert} title={`${title}.`}>
      {text}
    </Notice>
  );
}

export function Failure({ error, retry }: { error: Error; retry: () => unknown }) {
  const [at, rewind] = [useAt(), useRewind()];
  const { title, text } = describeFailure(error);
  const actions = (
    <>
      <button className="button" onClick={() => void retry()}>
        Try again
      </button>
      {at && hasCode(error, "NotFound", "BadRequest") && (
        <button className="button" onClick={() => rewind(undefined)}>
          Show the latest
        </button>
      )}
    </>
  );
  return (
    <Placeholder tone="bad" icon={CircleAlert} title={title} actions={actions}>
      {text}
    </Placeholder>
  );
}

interface LoadedProps<T> {
  query: Pick<UseQueryResult<T>, "data" | "error" | "isPlaceholderData"> & { refetch: () => unknown };
  what: string;
  children: (data: T) => ReactNode;
}

/** What was loaded stays on show when a refresh fails. The shell tells of a lost connection, once. */
export function Loaded<T>({ query: { data, error, refetch, isPlaceholderData }, what, children }: LoadedProps<T>) {
  if (data === undefined) return error ? <Failure error={error} retry={refetch} /> : <Loading what={what} />;
  return (
    <>
      {error && !hasCode(error, "Unreachable") && (
        <Notice title="This is out of date.">{describeFailure(error).text}</Notice>
      )}
      {isPlaceholderData && <div className="progress" role="progressbar" aria-label={`Loading ${what}`} />}
      {children(data)}
    </>
  );
}
