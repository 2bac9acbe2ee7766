// Programs go by these codes, so none is ever renamed or given another meaning. docs/library.md explains each.

export const REFUSAL_CODES = [
  'rule',
  'rule-cycle',
  'forbidden',
  'admission',
  'hazard',
  'protected',
  'needed',
  'cannot-keep',
  'cannot-keep-data',
  'no-uid',
  'not-in-plan',
  'nothing-to-delete',
  'helm-hook',
  'helm-records',
  'not-served',
  'no-namespace',
  'unknown-cluster',
  'running',
  'terminating',
] as const;
export type RefusalCode = (typeof REFUSAL_CODES)[number];

/** Each with the command's exit code. */
export const ERROR_CODES = {
  usage: 2,
  kubeconfig: 1,
  unreachable: 1,
  unauthorized: 1,
  forbidden: 1,
  api: 1,
  'invalid-rules': 1,
  'invalid-roots': 1,
  'unknown-type': 1,
  'not-found': 1,
  'invalid-backup': 1,
  'backup-failed': 1,
  refused: 3,
  hazard: 3,
  'cluster-changed': 3,
  'other-cluster': 3,
  declined: 3,
  aborted: 130,
  failed: 1,
} as const;
export type ErrorCode = keyof typeof ERROR_CODES;
