/** The line, from 1, that holds the character at `offset`. */
export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at !== -1 && at < offset; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

/** For a message about text that would not parse. Such a space comes with copying from a web page, and cannot be seen. */
export function oddSpaceHint(text: string, firstLine = 1): string {
  const at = text.search(/(?<=^ *|[:-])\u00a0/m);
  return at < 0 ? "" : `; line ${firstLine - 1 + lineAt(text, at)} has a non-breaking space`;
}
