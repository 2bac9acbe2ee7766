import { formerObject, type KubeObject, type ObjectRef } from '../model/object.js';
import type { Root } from '../plan/request.js';
import { rootTag } from '../runs/tags.js';

export function namedRoot(object: KubeObject): Root {
  return { object, tag: rootTag(object), origin: 'named' };
}

export function formerRoot(ref: ObjectRef): Root {
  return namedRoot(formerObject(ref));
}
