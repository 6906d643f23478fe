import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useCanWrite, useChange } from "../../api/fleet.ts";
import type { Tone } from "../../components/badge.tsx";
import { DialogButton, Form } from "../../components/controls.tsx";
import { FailureNotice } from "../../components/states.tsx";

interface ChangeProps {
  icon: LucideIcon;
  label: string;
  heading: string;
  /** What will happen, in a sentence or two. */
  effect: string;
  tone?: Tone;
  send: (form: FormData) => Promise<unknown>;
  children?: ReactNode;
}

function ChangeForm({ label, effect, tone, send, children, close }: ChangeProps & { close: () => void }) {
  const { mutate, error, isPending } = useChange(send);
  return (
    <Form onSend={(form) => mutate(form, { onSuccess: close })}>
      <p className="muted">{effect}</p>
      {children}
      <FailureNotice error={error} />
      <div className="actions">
        <button type="button" className="button" onClick={close}>
          Cancel
        </button>
        <button className="button primary" data-tone={tone} disabled={isPending}>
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
