import { useState } from "react";
import { listed } from "../../schemas/values/text.ts";

/** Names within a sentence. Those beyond the first few come on request. */
export function Names({ names, first = 5 }: { names: readonly string[]; first?: number }) {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || names.length <= first + 1) return listed(names);
  return (
    <>
      {names.slice(0, first).join(", ")} and{" "}
      <button type="button" className="in-text" onClick={() => setWhole(true)}>
        {names.length - first} more
      </button>
    </>
  );
}
