import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

/** What a folder may not import. test/unit/imports.test.js checks what a pattern cannot, such as that the planner is pure. */
const ENTRIES = ['cli', 'library', 'operations'];
const NEVER_IMPORTS = {
  'src/kube/**': [...ENTRIES, 'cluster', 'plan', 'execute', 'ui'],
  'src/files/**': [...ENTRIES, 'kube', 'cluster', 'plan', 'execute', 'ui'],
  'src/{model,plan,execute/core}/**': [...ENTRIES, 'kube', 'cluster', 'ui'],
  'src/operations/**': ['cli', 'library'],
};

const direction = Object.entries(NEVER_IMPORTS).map(([files, folders]) => ({
  files: [files],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          { regex: `^(\\.\\./)+(${folders.join('|')})/`, message: 'See Rooms in docs/architecture.md.' },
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
