// What a plan and a result say of the copy, and of the volumes that `--keep-data` spares.
import { COPY_DAYS } from '../runs/manifest.js';
import type { Result } from '../model/event.js';
import type { SparedVolume } from '../volumes/model.js';
import type { ReviewedPlan } from '../model/plan.js';
import { printable } from '../model/safe-text.js';
import { abridge } from './abridge.js';
import { type Style, paint, paragraph } from './style.js';
import { type Namer, capped } from './words.js';

export function copyLines({ copy }: ReviewedPlan, style: Style): string[] {
  if (!copy) return [];
  if (copy.impossible !== undefined) {
    const text = `No copy can be saved for --undo: ${copy.impossible}. Set XDG_STATE_HOME, or use --backup DIR.`;
    return paragraph(style, '', text, 'red');
  }
  const what = copy.hasSecrets ? 'A copy, Secrets included,' : 'A copy';
  return [
    ...paragraph(style, '', `${what} is saved ${COPY_DAYS} days for --undo (--no-backup: none).`),
    ...(copy.missing.length > 0 ? [paint(style, 'red', 'Missing from the copy:')] : []),
    ...capped(copy.missing, (text) => paragraph(style, '  ', abridge(text, style), undefined, 4), 5),
  ];
}

export function unrestorableLines({ unrestorable = [] }: ReviewedPlan, style: Style): string[] {
  if (unrestorable.length === 0) return [];
  return [
    paint(style, 'yellow', 'What you could not restore yourself:'),
    ...capped(unrestorable, (text) => paragraph(style, '  ', text, undefined, 4), 5),
  ];
}

/** What the question adds, so that nobody counts on a copy that is not whole. */
export function copyCaveat({ copy }: ReviewedPlan): string {
  if (copy?.impossible !== undefined) return ', with no copy';
  return copy?.missing.length ? ', with a copy that lacks the above' : '';
}

export function keptVolumeLines({ keptVolumes = [] }: ReviewedPlan, namer: Namer, style: Style): string[] {
  if (keptVolumes.length === 0) return [];
  return [
    paint(style, 'bold', 'Keeps data'),
    ...capped(keptVolumes, ({ member, volume, size = 'size unknown' }) => {
      const what = member.uid === volume.uid ? 'it' : `its volume ${volume.name}`;
      return paragraph(
        style,
        '  ',
        `${namer.name(member)}: ${what} (${size}) is set to Retain`,
        undefined,
        4,
      );
    }),
  ];
}

export function sparedLines({ spared }: Result, style: Style): string[] {
  if (!spared) return [];
  // Every volume that a command erases gets a line, however many there are.
  const listed = (title: string, volumes: readonly SparedVolume[]): string[] =>
    volumes.length > 0
      ? [
          ...paragraph(style, '', `${title}:`),
          ...volumes.map((volume) => `  ${printable(withClaim(volume))}`),
        ]
      : [];
  const existing = spared.volumes.filter(({ exists }) => exists);
  const deleted = spared.volumes.filter(({ exists }) => !exists);
  return [
    ...listed('Volumes kept, with their data', existing),
    ...(spared.freeCommands.length > 0 ? ['To erase them later:'] : []),
    ...spared.freeCommands.map((command) => `  ${printable(command)}`),
    ...listed('Volumes deleted, whose storage stays until you remove it at its provider', deleted),
    ...listed(
      'Kept by an earlier run for roots of the same names, and in no command here',
      spared.earlier ?? [],
    ),
  ];
}

function withClaim({ name, claim }: SparedVolume): string {
  return claim ? `${name}, of claim ${claim.name} in namespace ${claim.namespace}` : name;
}

export function undoLines({ backup }: Result, style: Style): string[] {
  return backup ? paragraph(style, '', `To undo: ${backup.command}`) : [];
}
