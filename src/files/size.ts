import { SafeDeleteError } from '../model/error.js';
import { number } from '../model/words.js';
import { LIMITS, MIB, type Source } from './source.js';

const SPLIT = 'Split it into several files.';

/** Memory follows the number of values rather than of bytes, and counting separators bounds that without parsing. */
export function checkSize({ name, text }: Source, format: 'JSON' | 'YAML'): void {
  const [bytes, separators] =
    format === 'JSON' ? [LIMITS.jsonBytes, LIMITS.jsonSeparators] : [LIMITS.yamlBytes, LIMITS.yamlSeparators];
  const refuse = (amount: string): never => {
    const advice = format === 'JSON' ? [SPLIT] : [SPLIT, 'Or use JSON, whose limits are higher.'];
    throw new SafeDeleteError(`${name} has more than ${amount} of ${format}, which is the limit`, advice);
  };
  if (Buffer.byteLength(text) > bytes) refuse(`${bytes / MIB} MiB`);

  let count = 0;
  for (const separator of ['\n', ',', '[', '{', '- ', '? ']) {
    for (let at = text.indexOf(separator); at !== -1; at = text.indexOf(separator, at + 1)) {
      if (++count > separators) refuse(`${number(separators)} lines and list items`);
    }
  }
}
