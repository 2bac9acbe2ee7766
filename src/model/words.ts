// Numbers, durations and lists in a sentence.

export function number(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function count(value: number, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes < 1) return `${seconds}s`;
  if (hours < 1) return `${minutes}m${seconds % 60}s`;
  return hours < 48 ? `${hours}h${minutes % 60}m` : `${Math.floor(hours / 24)}d${hours % 24}h`;
}

/** In one unit only, for an age in a diagnosis, whose text should not change every second. */
export function roughDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`;
}

/** `a, b and c`. */
export function listText(items: readonly string[]): string {
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} and ${items.at(-1)}`;
}

/** As many as fit in `room`, and at least one, with the rest counted: `a, b and 12 more`. */
export function someOf(items: readonly string[], room: number, noun?: string): string {
  const all = listText(items);
  if (items.length < 2 || all.length <= room) return all;
  const first = (shown: number): string => {
    const rest = items.length - shown;
    return `${items.slice(0, shown).join(', ')} and ${noun ? count(rest, `more ${noun}`) : `${number(rest)} more`}`;
  };
  let shown = 1;
  while (shown + 1 < items.length && first(shown + 1).length <= room) shown++;
  return first(shown);
}

/** At most `limit` items, with the rest counted: `a, b, c and 4 more`. */
export function some(items: readonly string[], limit = 3): string {
  const shown = items.slice(0, limit).join(', ');
  return items.length > limit ? `${shown} and ${number(items.length - limit)} more` : shown;
}

/** On one line, and cut off: a controller's message may be a whole stack trace. */
export function shorten(message: string, limit = 240): string {
  const line = message.replace(/\s+/g, ' ').trim();
  return line.length > limit ? `${line.slice(0, limit - 1)}…` : line;
}

/** In whole seconds, as Kubernetes writes it. */
export function timeText(time: number | string): string {
  return new Date(time).toISOString().replace(/\.\d+/, '');
}
