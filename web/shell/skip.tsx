/** Hidden until the keyboard reaches it. The address is left alone, because it says what is on show. */
export function SkipLink({ to, children }: { to: string; children: string }) {
  return (
    <a
      className="button skip"
      href={`#${to}`}
      onClick={(event) => {
        event.preventDefault();
        document.getElementById(to)?.focus();
      }}
    >
      {children}
    </a>
  );
}
