/** A command that is safe to paste: each word reaches the program as it is here. */
export function shellCommand(words: readonly string[]): string {
  return words.map(quote).join(' ');
}

function quote(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (!/[\p{Cc}\p{Cf}]/u.test(word)) return `'${word.replaceAll("'", `'\\''`)}'`;
  // Control characters cannot be printed as they are, so they are spelled out byte by byte.
  const escaped = word.replace(/[\p{Cc}\p{Cf}'\\]/gu, (character) =>
    Buffer.from(character).toString('hex').replace(/../g, '\\x$&'),
  );
  return `$'${escaped}'`;
}
