// The library. docs/library.md describes it.
export { explain, history, plan, restore, teardown } from './library/api.js';
export type {
  HistoryInput,
  KubeConfigLike,
  PlanInput,
  RestoreInput,
  Root,
  RootOptions,
  TeardownOptions,
} from './library/options.js';
export type { ErrorCode, RefusalCode } from './model/codes.js';
export type {
  EventDocument,
  ExplanationDocument,
  HistoryDocument,
  PlanDocument,
  RestorePlanDocument,
  RestoreResultDocument,
  ResultDocument,
} from './model/documents.js';
export { SafeDeleteError } from './model/error.js';

// What the authors of rule packs and plugins import.
export type {
  FinalizerRule,
  Rule,
  RulePack,
  RulesHook,
  RulesHookResult,
  Selection,
  Selector,
  Source,
} from './rules/pack.js';
