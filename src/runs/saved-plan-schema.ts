import { z } from 'zod';
import { API_VERSION } from '../model/documents.js';

const text = z.string().min(1);
const identity = { apiVersion: text, kind: text, namespace: text.optional(), name: text };

const savedObject = z.object({
  ...identity,
  uid: text,
  action: z.enum(['delete', 'keep']),
  wave: z.int().min(1).optional(),
  reasons: z.array(z.string()).optional(),
  generateName: text.optional(),
  goesWith: z
    .array(text)
    .optional()
    .describe('The UIDs of the members that it goes with, its Namespace and CRD aside.'),
});

/** schemas/saved-plan.schema.json is this, as JSON Schema. */
export const savedPlanSchema = z
  .object({
    apiVersion: z.literal(API_VERSION),
    kind: z.literal('SavedPlan'),
    context: z.string(),
    server: text,
    clusterUid: text
      .optional()
      .describe('The UID of the Namespace kube-system, where the user could read it.'),
    options: z.strictObject({
      keep: z.array(text),
      childrenFirst: z.boolean(),
      noHold: z.boolean(),
      leftovers: z.boolean(),
      keepData: z.literal(true).optional(),
      withUnused: z.literal(true).optional(),
      orphan: z.literal(true).optional(),
      force: z.literal(true).optional(),
      noWait: z.literal(true).optional(),
    }),
    fromManifests: z.literal(true).optional().describe('The roots came from manifests.'),
    hazards: z
      .array(
        z.object({
          type: text,
          message: z.string(),
          uid: text.optional(),
          affects: z
            .array(text)
            .optional()
            .describe('What stops working, or goes unnamed: TYPE/NAMESPACE/NAME.'),
        }),
      )
      .optional(),
    warnings: z.array(z.string()).optional(),
    roots: z.array(
      z.object({
        ...identity,
        uid: text.optional().describe('Absent if the root was gone already.'),
        keepable: z
          .literal(true)
          .optional()
          .describe('It came from a file or a selector, so a keep rule spares it.'),
      }),
    ),
    objects: z.array(savedObject),
  })
  .meta({
    title: 'kubectl safe-delete: a saved plan',
    description: 'What --save-plan writes and --plan reads.',
  });

export type SavedPlan = z.infer<typeof savedPlanSchema>;
export type SavedObject = z.infer<typeof savedObject>;
