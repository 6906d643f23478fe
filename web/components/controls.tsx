import { X } from "lucide-react";
import { useEffect, useId, useState, type ComponentProps, type ReactNode } from "react";

interface FieldProps {
  label: string;
  hint?: ReactNode;
  /** Draws a control other than an input. */
  control?: (props: { id: string; "aria-describedby": string | undefined }) => ReactNode;
}

export function Field({ label, hint, control, ...input }: FieldProps & ComponentProps<"input">) {
  const id = useId();
  const ties = { id, "aria-describedby": hint ? `${id}-hint` : undefined };
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control ? control(ties) : <input autoComplete="off" spellCheck={false} {...ties} {...input} />}
      {hint && (
        <p id={`${id}-hint`} className="muted small">
          {hint}
        </p>
      )}
    </div>
  );
}

export function Form({ onSend, ...form }: ComponentProps<"form"> & { onSend: (fields: FormData) => void }) {
  return (
    <form
      className="stack"
      {...form}
      onSubmit={(event) => {
        event.preventDefault();
        onSend(new FormData(event.currentTarget));
      }}
    />
  );
}

/** What was typed into a form's field, without the spaces that pasting brings. */
export function textOf(form: FormData, name: string): string {
  const value = form.get(name);
  return typeof value === "string" ? value.trim() : "";
}

interface SegmentsProps<T> {
  label: string;
  options: readonly { value: T; label: string }[];
  value: T;
  onChange: (value: T) => void;
}

export function Segments<T extends string>({ label, options, value, onChange }: SegmentsProps<T>) {
  return (
    <div className="segments" role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </div>
  );
}

function showModal(dialog: HTMLDialogElement | null): void {
  if (!dialog || dialog.open) return;
  dialog.showModal();
  dialog.querySelector("input")?.focus();
}

interface DialogButtonProps extends Omit<ComponentProps<"button">, "children"> {
  heading: string;
  face: ReactNode;
  children: (close: () => void) => ReactNode;
}

/** A button and the modal dialog that it opens. The browser traps the focus, and gives it back. */
export function DialogButton({ heading, face, children, ...button }: DialogButtonProps) {
  const id = useId();
  const [isOpen, setOpen] = useState(false);
  const [dialog, setDialog] = useState<HTMLDialogElement | null>(null);
  useEffect(() => showModal(dialog), [dialog]);
  const close = () => dialog?.close();
  return (
    <>
      <button type="button" className="button" aria-haspopup="dialog" onClick={() => setOpen(true)} {...button}>
        {face}
      </button>
      {isOpen && (
        <dialog ref={setDialog} aria-labelledby={id} onClose={() => setOpen(false)}>
          <div className="stack">
            <div className="spread">
              <h2 id={id}>{heading}</h2>
              <button className="button quiet" aria-label="Close" onClick={close}>
                <X aria-hidden />
              </button>
            </div>
            {children(close)}
          </div>
        </dialog>
      )}
    </>
  );
}
