import { useMutation } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { hasCode, request } from "../api/client.ts";
import { queryClient, useSession } from "../api/queries.ts";
import { setToken, token } from "../api/token.ts";
import { DialogButton, Field, Form, textOf } from "../components/controls.tsx";
import { Notice } from "../components/states.tsx";

/** The one in use stays until the server has accepted the new one. */
async function tryToken(next: string): Promise<void> {
  if (!/^[!-~]+$/.test(next)) throw new Error("A token has no spaces and only ASCII characters. Copy it again.");
  const session = await request("GET /api/session", { bearer: next });
  if (!session.canRead) throw new Error(session.why ?? "The server does not know this token.");
  // An answer that is on its way is for the old token.
  await queryClient.cancelQueries({ queryKey: ["session"] });
  setToken(next);
  queryClient.setQueryData(["session"], session);
}

function forgetToken(): void {
  setToken(null);
  // Nothing that was read with it stays in memory.
  location.reload();
}

function TokenForm({ onDone }: { onDone?: () => void }) {
  const { mutate, error, isPending } = useMutation({ mutationFn: tryToken, onSuccess: onDone });
  const hasToken = token.useValue() !== null;
  return (
    <Form onSend={(form) => mutate(textOf(form, "token"))}>
      <Field
        label="Token"
        name="token"
        type="password"
        required
        hint="It stays in this tab, and is never part of a link."
      />
      {error && (
        <Notice tone="bad" title={hasCode(error, "Unreachable") ? "Not checked." : "Not accepted."}>
          {error.message}
        </Notice>
      )}
      <div className="actions">
        {hasToken && (
          <button type="button" className="button" onClick={forgetToken}>
            Forget my token
          </button>
        )}
        <button className="button primary" disabled={isPending}>
          Use this token
        </button>
      </div>
    </Form>
  );
}

export function SignIn() {
  return (
    <section className="card sign-in stack">
      <h1>Enter a token</h1>
      <p className="muted">
        This server shows its clusters only to those who have one. Ask whoever runs it for a token to read, or to write.
      </p>
      <TokenForm />
    </section>
  );
}

export function Access() {
  const session = useSession().data;
  const hasToken = token.useValue() !== null;
  if (!session?.canRead || !(session.acceptsTokens || hasToken)) return null;
  const face = (
    <>
      <KeyRound aria-hidden /> {session.canWrite ? (session.user ?? "Read and write") : "Read only"}
    </>
  );
  return (
    <DialogButton className="button quiet" heading="Access" face={face}>
      {(close) => (
        <>
          <p className="muted">{session.canWrite ? "You may read, and control freezes and rollouts." : session.why}</p>
          <TokenForm onDone={close} />
        </>
      )}
    </DialogButton>
  );
}
