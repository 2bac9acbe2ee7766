// `listedBy`: a list of patterns in another object, such as the kinds that a project permits.
import { textField, type KubeObject } from '../model/object.js';
import { fitsPieces } from './glob.js';
import type { Listing } from './pack.js';
import { parsePath, type ReadBody } from './path.js';
import { expand, parseTemplate } from './template.js';

/** Whether the holder's list has an entry that fits the object. */
export type Lists = (holder: KubeObject, object: KubeObject, body: ReadBody) => boolean;

export function parseListing({ at, entry = {} }: Listing): Lists {
  const path = parsePath(at);
  const templates = Object.entries(entry).map(([key, text]) => ({ key, template: parseTemplate(text) }));
  return (holder, object, body) => {
    // The core group is empty, in an object and in an entry alike.
    const wanted = templates.map(({ key, template }) => ({
      key,
      text: expand([template], object, body)[0] ?? '',
    }));
    return path
      .read(holder, body)
      .some((found) => wanted.every(({ key, text }) => fits(textField(found, key) ?? '', text)));
  };
}

/** A leading `!` marks an entry that excludes, so no star stands for it. */
function fits(pattern: string, text: string): boolean {
  return pattern.startsWith('!') === text.startsWith('!') && fitsPieces(pattern.split('*'), text);
}
