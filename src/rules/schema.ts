import * as z from 'zod';
import { messageOf } from '../model/error.js';
import { API_VERSION } from '../model/documents.js';
import { HAZARD_TYPES } from '../model/plan.js';
import {
  VERBS,
  type Expected,
  type OneOrMore,
  type PackDraft,
  type Selection,
  type Selector,
} from './pack.js';
import { parsePath } from './path.js';
import { parseFormat } from './reference.js';
import { checkTemplate, parseTemplate } from './template.js';

const text = z.string().min(1, 'must not be empty');
const identifier = z
  .string()
  .regex(/^[a-z0-9][a-z0-9.-]*$/, 'must be lower-case letters, digits, dots and dashes');
const kind = z
  .string()
  .regex(
    /^[A-Z*][A-Za-z0-9*]*(\.[a-z0-9*][a-z0-9.*-]*)?$/,
    'must be Kind.group, like Deployment.apps or Secret',
  );

function parsedBy(parse: (text: string) => unknown): z.ZodString {
  // `superRefine` would allocate a context for each value, and a pack can have a million.
  return text.check(({ value, issues }) => {
    try {
      parse(value);
    } catch (error) {
      issues.push({ code: 'custom', message: messageOf(error), input: value, continue: false });
    }
  });
}

const path = parsedBy(parsePath);
const template = parsedBy(checkTemplate);
const message = parsedBy(checkTemplate);
const metadataKey = z.string().regex(/^[\w*][\w*./-]*$/, 'is not a valid key');

function oneOrMore<T>(item: z.ZodType<T>): z.ZodType<OneOrMore<T>> {
  return z.union([item, z.array(item).min(1, 'must not be empty')]);
}

const expected: z.ZodType<Expected> = z
  .union([
    oneOrMore(z.union([template, z.number(), z.boolean()])),
    z.strictObject({ present: z.boolean() }),
    z.strictObject({
      anyCase: oneOrMore(template).describe('In any letter case, and with any spaces around it.'),
    }),
  ])
  .meta({
    id: 'expected',
    description: 'A value or a list of them. {path} is a value of the subject, * is any text.',
  });

function conditions(key: z.ZodString): z.ZodType<Record<string, Expected>> {
  return z.record(key, expected).refine((map) => Object.keys(map).length > 0, 'must not be empty');
}

const references = oneOrMore(
  z.union([
    path,
    z.strictObject({
      at: path,
      format: oneOrMore(parsedBy(parseFormat)).describe('Made of {name}, {namespace}, {kind} and {group}.'),
      split: text.optional().describe('What separates several references.'),
      unescape: z.record(text, z.string()).optional().describe('Replacements to make in the name.'),
    }),
  ]),
).meta({ id: 'references' });

const selection: z.ZodType<Selection> = z.lazy(() => oneOrMore(selector)).meta({ id: 'selection' });

const selector: z.ZodType<Selector> = z
  .strictObject({
    kind: oneOrMore(kind).describe('Kind.group, where * is any text. No group means the core group.'),
    resource: oneOrMore(template).describe('The type as plural.group.'),
    scope: z.enum(['cluster', 'namespaced']),
    namespace: oneOrMore(template).describe("By default the subject's own; * is every namespace."),
    name: oneOrMore(template),
    labels: conditions(metadataKey),
    annotations: conditions(metadataKey),
    fields: conditions(path).describe('Values by path. Outside the metadata, the whole object is read.'),
    is: z.enum(['owner', 'dependent', 'below']).describe('What the object is to the subject.'),
    ref: references.describe('Where the subject names the object.'),
    backRef: references.describe('Where the object names the subject.'),
    via: selection.describe("What this picks takes the subject's place."),
    has: selection.describe('As seen from the object, this picks a live object.'),
    listedBy: z
      .strictObject({
        holder: selection.describe('What has the list, as seen from the subject.'),
        at: path,
        entry: z
          .record(text, template)
          .optional()
          .describe("By key: the text that the entry's pattern has to fit. {path} is a value of the object."),
      })
      .describe('A list of patterns in another object has an entry that fits the object.'),
    unless: selection.describe('The object does not fit this.'),
    gone: z.boolean().describe('The object no longer exists.'),
    member: z.boolean().describe('The object is to be deleted.'),
    root: z.boolean().describe('The user named the object.'),
  })
  .partial()
  .meta({ id: 'selector', minProperties: 1 });

const step = z.enum(['marked', 'gone']);

const source = oneOrMore(
  z.strictObject({
    repository: text.describe('owner/name on GitHub, or a URL.'),
    version: text.describe('A tag or a commit.'),
    path: text,
  }),
).meta({ id: 'source', description: 'The code that this follows.' });

const usedField = z.strictObject({
  at: oneOrMore(path).describe('Where the subject has a name, or an object with one.'),
  kind: oneOrMore(kind).describe('What it can name. The first is meant where the reference gives no kind.'),
  name: text.optional().describe('The key that has the name, if not `name`.'),
  namespace: text.optional().describe('The key that has the namespace, if not `namespace`.'),
  anyNamespace: z.boolean().optional().describe('Subjects in other namespaces can name it too.'),
  selector: z
    .enum(['each', 'any'])
    .optional()
    .describe('The field is a label selector. The subject needs each object that it selects, or any one.'),
  optional: z.boolean().optional().describe('The subject works without it.'),
  companion: z.boolean().optional().describe('The subject only points at it, and is left unused without it.'),
  reverse: z.boolean().optional().describe('What it names uses the subject.'),
  effect: text.optional().describe("What goes wrong without it, if not the rule's `because`."),
  deleteToo: z.boolean().optional().describe('The plan gives the command that deletes the subject too.'),
});

const rule = z
  .strictObject({
    name: identifier,
    because: message.describe('A short clause that the plan shows as the reason.'),
    for: selection.describe('The subjects: the objects that the rule is about.'),
    source: source.optional(),
    member: z
      .strictObject({
        objects: selection,
        managed: z.boolean().optional().describe("They wait for the subject's own finalizers."),
        despiteOwners: z.boolean().optional().describe('They go even if another owner lives.'),
      })
      .optional()
      .describe('These go with the subject.'),
    keep: z
      .union([
        z.literal(true),
        z.strictObject({
          copiedAnnotation: text
            .optional()
            .describe('The annotation that says so, if controllers copy it down.'),
          unlessInside: z.boolean().optional().describe('It still goes with its Namespace or CRD.'),
        }),
      ])
      .optional()
      .describe('The subject stays.'),
    before: z
      .strictObject({
        first: selection,
        then: selection,
        rank: z.strictObject({
          among: selection.optional(),
          by: path,
          first: z.enum(['lowest', 'highest']),
          default: z.int().optional(),
          range: z.tuple([z.int(), z.int()]).optional().describe('A number outside it counts as none.'),
        }),
        step: oneOrMore(step),
        yields: z.boolean().describe('It gives way where another rule asks for the opposite.'),
      })
      .partial()
      .optional()
      .describe('`first` is gone before `then` takes the step. The side that is left out is the subject.'),
    delegate: z
      .strictObject({ objects: selection })
      .optional()
      .describe("The subject's controller deletes these itself."),
    recreates: z
      .strictObject({ objects: selection, until: step })
      .optional()
      .describe('These come back until the subject has taken the step.'),
    deletes: z
      .strictObject({
        objects: selection,
        hazard: z.enum(HAZARD_TYPES).optional().describe('What it is if some are neither members nor kept.'),
        fix: message.optional(),
      })
      .optional()
      .describe('A controller deletes these with the subject, so they cannot be kept.'),
    undisturbed: z
      .strictObject({
        objects: selection.describe("These, and all that they own or contain, take the subject's place."),
        unlessNeeded: z.boolean().describe('A hold is still placed where a keep or a finalizer needs it.'),
        labelsOnly: z.boolean().describe('Holds are placed as usual.'),
      })
      .partial()
      .refine(
        ({ unlessNeeded, labelsOnly }) => !unlessNeeded || !labelsOnly,
        'takes unlessNeeded or labelsOnly, not both',
      )
      .optional()
      .describe('The subject gets no hold and no label, since a controller reacts to them.'),
    block: z
      .strictObject({
        by: selection.describe('It applies only while this picks a live object.'),
        related: selection.describe('What {related.PATH} reads, as seen from what `by` picked.'),
        severity: z
          .enum(['refuse', 'strict', 'warn'])
          .describe('warn is a note, and strict is the hazard protected.'),
        hazard: z.enum(HAZARD_TYPES).describe('It is this hazard, and takes no severity.'),
        elsewhere: z
          .strictObject({ ref: references, except: oneOrMore(kind).optional() })
          .describe('What goes with the subject on another cluster. The hazard lists it.'),
        fix: message,
        hangs: z.boolean().describe("It also keeps the subject's finalizer from finishing."),
      })
      .partial()
      .refine(({ severity, hazard }) => !severity || !hazard, 'takes a severity or a hazard, not both')
      .optional()
      .describe('Deleting the subject is refused, is a hazard, or gets a note.'),
    destroys: z
      .strictObject({
        by: selection.describe('It applies only while this picks a live object.'),
        until: step.describe('Nothing is destroyed once what `by` picks has taken this step.'),
        data: z.boolean().describe('Whether it is stored data. The default is true.'),
        fix: message.describe('How to spare it.'),
      })
      .partial()
      .optional()
      .describe('Deleting the subject destroys data or a cloud resource.'),
    leaves: z
      .strictObject({ objects: selection })
      .optional()
      .describe('These stay behind, and the plan lists them as kept.'),
    uses: z
      .strictObject({
        under: path.optional().describe('The path that each `at` starts from.'),
        references: z.array(usedField),
      })
      .optional()
      .describe('The subject uses what these fields name.'),
    breaks: z
      .strictObject({
        objects: selection,
        fix: message,
        hangs: z.boolean().describe("They also keep the subject's finalizer from finishing."),
      })
      .partial()
      .optional()
      .describe('Deleting the subject breaks these, if they stay.'),
  })
  .meta({ oneOf: VERBS.map((verb) => ({ required: [verb] })) });

const finalizer = z.strictObject({
  name: oneOrMore(text),
  clearedBy: text,
  workloadLabels: z.record(text, text).optional().describe('The labels of the workload that clears it.'),
  cleansUp: text.optional(),
  leaks: text.optional().describe('What is left behind if it is stripped.'),
  controlPlane: z.boolean().optional().describe('Kubernetes itself clears it.'),
  waitsToBeLast: z.boolean().optional().describe('It is cleared only once no other finalizer is left.'),
  drains: z.boolean().optional().describe('On a Node: its Pods are evicted before it is cleared.'),
  source: source.optional(),
});

const exactKind = kind.regex(/^[^*]*$/, 'cannot have a *');

const view = z.strictObject({
  kind: exactKind,
  of: exactKind.describe('The type whose objects it serves.'),
  part: z.boolean().optional().describe("Each object is a part of one of those, and has that one's UID."),
  source: source.optional(),
});

const workloadCluster = z.strictObject({
  kind: exactKind,
  secret: parsedBy((name) => {
    const { exact, needsBody } = parseTemplate(name);
    if (!exact || needsBody) throw new Error('must be one name, made of text and metadata such as {name}');
  }).describe("The Secret with the cluster's kubeconfig, in the object's namespace."),
  key: text.describe("The kubeconfig's key in that Secret."),
  source: source.optional(),
});

/** The shape of a pack. check.ts has what a shape cannot say. */
export const packSchema: z.ZodType<PackDraft> = z
  .strictObject({
    apiVersion: z.literal(API_VERSION),
    kind: z.literal('RulePack'),
    name: identifier.describe('A pack replaces an earlier one of the same name.'),
    description: text.optional(),
    rules: z.array(rule).optional(),
    finalizers: z.array(finalizer).optional(),
    passive: selection.optional().describe('Objects that run nothing, and that others need.'),
    regenerated: selection.optional().describe('Objects that come back while their Namespace lives.'),
    managers: z
      .record(text, text)
      .optional()
      .describe('By the key of a label or an annotation: who manages an object that has it.'),
    transient: z
      .array(z.strictObject({ kind, field: text }))
      .optional()
      .describe('Top-level fields that a controller sets and removes as it works.'),
    views: z.array(view).optional().describe('Types that have no objects of their own.'),
    workloadClusters: z.array(workloadCluster).optional().describe('Kinds that stand for another cluster.'),
    scan: z
      .strictObject({ never: z.array(kind), ifAllowed: z.array(kind) })
      .partial()
      .optional(),
  })
  .meta({ title: 'kubectl safe-delete rule pack' });

/** For editors, most of which read draft 7. */
export function packJsonSchema(): object {
  return z.toJSONSchema(packSchema, { target: 'draft-7' });
}
