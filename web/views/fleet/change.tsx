import { CircleAlert, type LucideIcon } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { hasCode } from "../../api/client.ts";
import { useCanWrite, useChange } from "../../api/fleet.ts";
import type { Tone } from "../../components/badge.tsx";
import { DialogButton, Form } from "../../components/controls.tsx";
import { FailureNotice, Notice } from "../../components/states.tsx";
import { asSentence } from "../../format.ts";
import { createStore } from "../../store.ts";

interface ChangeProps {
  icon: LucideIcon;
  label: string;
  heading: string;
  /** What will happen, in a sentence or two. */
  effect: string;
  /** The clusters that it would reach, as the form is filled in. */
  covers: (form: FormData) => ReactNode;
  tone?: Tone;
  send: (form: FormData) => Promise<unknown>;
  children?: ReactNode;
}

/** A change that failed after its dialog had been closed. */
const unseen = createStore<{ heading: string; error: Error } | undefined>(undefined);

/** Only a refusal shows that a change was not made. */
function ChangeFailure({ error }: { error: Error | null }) {
  if (!error || !hasCode(error, "Unreachable", "Unavailable", "Internal")) return <FailureNotice error={error} />;
  return (
    <Notice tone="bad" icon={CircleAlert} title="Unconfirmed.">
      {asSentence(error.message)} The change may or may not have been made, and will not be sent again. Look under “Who
      changed what” before you repeat it.
    </Notice>
  );
}

export function UnseenFailure() {
  const failure = unseen.useValue();
  if (!failure) return null;
  return (
    <div className="card card-body stack">
      <div className="spread">
        <h2>{failure.heading}</h2>
        <button className="button" onClick={() => unseen.set(undefined)}>
          Dismiss
        </button>
      </div>
      <ChangeFailure error={failure.error} />
    </div>
  );
}

function ChangeForm(props: ChangeProps & { close: () => void }) {
  const { label, heading, effect, covers, tone, send, children, close } = props;
  const { mutateAsync, error, isPending } = useChange(send);
  const [typed, setTyped] = useState(() => new FormData());
  const form = useRef<HTMLFormElement>(null);
  // `isPending` follows only at the next render, and a second click can come before that.
  const isSent = useRef(false);
  function sendOnce(fields: FormData) {
    if (isSent.current) return;
    isSent.current = true;
    mutateAsync(fields).then(close, (failure: unknown) => {
      isSent.current = false;
      if (!form.current && failure instanceof Error) unseen.set({ heading, error: failure });
    });
  }
  return (
    <Form ref={form} onSend={sendOnce} onChange={({ currentTarget }) => setTyped(new FormData(currentTarget))}>
      <p className="muted">{effect}</p>
      {children}
      <div role="status">{covers(typed)}</div>
      <ChangeFailure error={error} />
      <div className="actions">
        <button type="button" className="button" onClick={close}>
          {isPending || error ? "Close" : "Cancel"}
        </button>
        <button
          className="button primary"
          data-tone={tone}
          disabled={isPending}
          // The second half of a double click that opened the dialog confirms nothing.
          onClick={(event) => event.detail > 1 && event.preventDefault()}
        >
          {label}
        </button>
      </div>
    </Form>
  );
}

/** Every change to the fleet is confirmed first, and offered only to those who may write. */
export function Change(props: ChangeProps) {
  const { icon: Icon, label, heading } = props;
  if (!useCanWrite()) return null;
  const face = (
    <>
      <Icon aria-hidden /> {label}
    </>
  );
  return (
    <DialogButton heading={heading} face={face}>
      {(close) => <ChangeForm {...props} close={close} />}
    </DialogButton>
  );
}
