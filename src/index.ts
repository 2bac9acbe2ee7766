// What the authors of rule packs and plugins import.
export type { FinalizerRule, Rule, RulePack, Selection, Selector } from './rules/pack.js';
