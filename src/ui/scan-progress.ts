import type { ScanProgress } from '../model/snapshot.js';
import { say, showStatus } from './streams.js';
import { canRedraw, clip, styleOf } from './style.js';
import { count, number } from '../model/words.js';

const TERMINAL_MS = 500;
const LOG_MS = 5000;

/** Shows a scan once it has taken a while, even if it has nothing new to tell. `undefined` ends it. */
export function scanReporter(): (progress: ScanProgress | undefined) => void {
  const live = canRedraw(process.stderr);
  let latest: ScanProgress | undefined;
  let timer: NodeJS.Timeout | undefined;

  function show(): void {
    if (!latest) return;
    const text = `Scanning: ${number(latest.done)} of ${count(latest.total, 'list')} read, ${count(latest.objects, 'object')}`;
    if (live) showStatus([clip(text, styleOf(process.stderr).width - 1)]);
    else say([text]);
  }

  return (progress) => {
    latest = progress;
    if (progress) timer ??= setInterval(show, live ? TERMINAL_MS : LOG_MS).unref();
    else if (timer) {
      clearInterval(timer);
      timer = undefined;
      showStatus([]);
    }
  };
}
