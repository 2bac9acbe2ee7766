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
