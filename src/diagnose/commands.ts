import { groupBy } from '../model/collections.js';
import { HOLD, typeName, type KubeObject, type ObjectRef } from '../model/object.js';
import { shellCommand } from '../model/shell.js';

const MOST_NAMES = 10;
const MOST_COMMANDS = 3;

/** The flags come last, because kubectl takes none before a plugin's name. */
export function kubectl(context: string, namespace: string | undefined, ...words: string[]): string {
  return shellCommand([
    'kubectl',
    ...words,
    ...(namespace ? ['-n', namespace] : []),
    ...(context ? ['--context', context] : []),
  ]);
}

/** A pack's advice, pinned to the context, if it is one kubectl command and not a sentence. */
export function asCommand(context: string, advice: string): string | undefined {
  if (!advice.startsWith('kubectl ')) return undefined;
  return context ? `${advice.trim()} ${shellCommand(['--context', context])}` : advice;
}

/** As `TYPE/NAME`, which cannot be taken for a flag, whatever the name. */
function target(object: ObjectRef): string {
  return `${typeName(object.type)}/${object.name}`;
}

export function kubectlOn(context: string, verb: string, object: ObjectRef, ...flags: string[]): string {
  return kubectl(context, object.namespace, verb, target(object), ...flags);
}

/** One command for each namespace, for as many of the objects as a person would care to read. */
export function safeDelete(context: string, objects: readonly ObjectRef[], ...flags: string[]): string[] {
  return [...groupBy(objects, (object) => object.namespace)]
    .slice(0, MOST_COMMANDS)
    .map(([namespace, inside]) =>
      kubectl(context, namespace, 'safe-delete', ...inside.slice(0, MOST_NAMES).map(target), ...flags),
    );
}

/** The tests make the patch fail, and not take another finalizer, if the list has changed. */
export function liftWithKubectl(context: string, object: KubeObject): string {
  const path = `/metadata/finalizers/${object.finalizers.indexOf(HOLD)}`;
  const patch = [
    { op: 'test', path, value: HOLD },
    { op: 'remove', path },
  ];
  return kubectlOn(context, 'patch', object, '--type=json', '-p', JSON.stringify(patch));
}
