import { useEffect, useRef, type ComponentProps } from "react";
import { useParam, useSetParams } from "../address.ts";
import { useKey } from "./keys.ts";

/** A box whose text is the URL's `q`. The slash key goes to it. */
export function Filter(props: ComponentProps<"input">) {
  const [text = "", setParams] = [useParam("q"), useSetParams()];
  const input = useRef<HTMLInputElement>(null);
  useKey("/", () => input.current?.select());
  // The URL follows typing a little late, so it must not write back while the user types.
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = text;
  }, [text]);
  return (
    <input
      ref={input}
      type="search"
      className="filter"
      spellCheck={false}
      defaultValue={text}
      onChange={({ target }) => setParams({ q: target.value })}
      {...props}
    />
  );
}
