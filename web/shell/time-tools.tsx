import { CalendarClock, Check, Link2 } from "lucide-react";
import { useState } from "react";
import { formatTime } from "../../schemas/values/time.ts";
import { useRewind } from "../address.ts";
import { DialogButton, Field, Form, textOf } from "../components/controls.tsx";
import { stamp } from "../format.ts";
import { queryOf } from "../paths.ts";

const forInput = (ms: number) => stamp(ms).replace(" ", "T");

function TimeForm({
  atMs,
  firstMs,
  lastMs,
  onDone,
}: Record<"atMs" | "firstMs" | "lastMs", number> & { onDone: () => void }) {
  const rewind = useRewind();
  // Live time moves on, and must not change the field under the user's hands.
  const [initial] = useState(forInput(atMs));
  function send(form: FormData) {
    rewind(Date.parse(`${textOf(form, "at")}Z`));
    onDone();
  }
  return (
    <Form onSend={send}>
      <Field
        label="Time, in UTC"
        name="at"
        type="datetime-local"
        step={1}
        required
        defaultValue={initial}
        min={forInput(firstMs)}
        hint={`The log runs from ${stamp(firstMs)} to ${stamp(lastMs)}.`}
      />
      <div className="actions">
        <button className="button primary">Go</button>
      </div>
    </Form>
  );
}

export function GoToTime(times: Record<"atMs" | "firstMs" | "lastMs", number>) {
  const face = (
    <>
      <CalendarClock aria-hidden /> <span className="figure">{stamp(times.atMs)} UTC</span>
    </>
  );
  return (
    <DialogButton heading="Go to a moment" title="Go to a moment" face={face}>
      {(close) => <TimeForm {...times} onDone={close} />}
    </DialogButton>
  );
}

function LinkField({ label, url }: { label: string; url: string }) {
  const [isCopied, setCopied] = useState(false);
  const copy = () =>
    void navigator.clipboard.writeText(url).then(
      () => setCopied(true),
      () => setCopied(false),
    );
  return (
    <div className="link-field">
      <Field label={label} readOnly value={url} onFocus={({ target }) => target.select()} />
      {/* Over plain HTTP there is no clipboard, and the selected text is copied by hand. */}
      {isSecureContext && (
        <button className="button" onClick={copy}>
          {isCopied && <Check aria-hidden />} {isCopied ? "Copied" : "Copy"}
        </button>
      )}
    </div>
  );
}

function Links({ atMs }: { atMs: number }) {
  const [pinned] = useState(formatTime(atMs));
  const urlAt = (at: string | undefined) =>
    location.origin + location.pathname + queryOf({ at }, location.search) + location.hash;
  return (
    <>
      <LinkField label="This moment, for a ticket" url={urlAt(pinned)} />
      <LinkField label="Always the latest" url={urlAt(undefined)} />
    </>
  );
}

export function CopyLink({ atMs }: { atMs: number }) {
  const face = (
    <>
      <Link2 aria-hidden /> Link
    </>
  );
  return (
    <DialogButton className="button quiet" heading="Link to this view" face={face}>
      {() => <Links atMs={atMs} />}
    </DialogButton>
  );
}
