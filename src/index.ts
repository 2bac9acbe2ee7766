// What the authors of rule packs and plugins import.
export type {
  FinalizerRule,
  Rule,
  RulePack,
  RulesHook,
  RulesHookResult,
  Selection,
  Selector,
} from './rules/pack.js';
