import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

/** Data flows one way: each stage may import the model and the stages listed for it. */
const MAY_IMPORT = {
  model: [],
  files: [],
  kube: [],
  targets: ['files', 'kube'],
  helm: ['files', 'kube', 'targets'],
  snapshot: ['kube'],
  rules: ['files'],
  plan: [],
  diagnose: ['kube'],
  execute: ['kube', 'snapshot', 'plan', 'files'],
  restore: ['kube', 'snapshot', 'files', 'execute', 'helm'],
  ui: ['files'],
  cli: ['kube', 'targets', 'helm'],
};

const forbiddenTo = (stage) =>
  [...Object.keys(MAY_IMPORT), 'command', 'library'].filter(
    (other) => ![stage, 'model', ...MAY_IMPORT[stage]].includes(other),
  );

const direction = Object.entries(MAY_IMPORT).map(([stage, allowed]) => ({
  files: [`src/${stage}/**`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^(\\.\\./)+(${forbiddenTo(stage).join('|')})(/|\\.js$)`,
            message: `${stage}/ may import only: ${['model', ...allowed].join(', ')}.`,
          },
        ],
      },
    ],
  },
}));

export default ts.config(
  { ignores: ['dist', 'release'] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.mocha } } },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      'no-console': 'error',
    },
  },
  ...direction,
);
