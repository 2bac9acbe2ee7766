// js-yaml 4 builds the values. Like kubectl, and unlike its version 5 or the `yaml` package, it accepts a
// quoted string or a list in brackets whose later lines are not indented.
import { loadAll, YAMLException } from 'js-yaml';
import { documentAt, LIMITS, SourceError, type Source, type SourceDocument } from './source.js';
import { UNDECODED } from './text.js';
import { yamlFault } from './yaml-faults.js';
import { SCHEMA, SCHEMA_1_1 } from './yaml-schema.js';
import { skipBlanks, TreeBuilder } from './yaml-tree.js';

/** The tree checks the depth and the repeated keys instead, where the rule and the message are ours. */
const OPTIONS = { json: true, maxDepth: Infinity, maxTotalMergeKeys: LIMITS.aliasedValues };

/** js-yaml refuses these, even in a description, where text that was once decoded wrongly often has one. */
const NOT_PRINTABLE = /[^\t\n\x20-\x7E\x85\xA0-\uFFFD]/g;

export function parseYaml(written: Source, uniqueKeys: boolean): SourceDocument[] {
  const text = written.text.replace(NOT_PRINTABLE, UNDECODED);
  const source = { ...written, text };
  const schema = text.startsWith('%YAML 1.1', skipBlanks(text, 0)) ? SCHEMA_1_1 : SCHEMA;
  const tree = new TreeBuilder(source, uniqueKeys);
  try {
    loadAll(text, null, { ...OPTIONS, schema, listener: (event, state) => tree.listen(event, state) });
  } catch (error) {
    // js-yaml checks a tag with a regular expression, which overflows the stack on one of many megabytes.
    if (error instanceof RangeError)
      throw new SourceError(source, tree.faultContext().current, 'invalid YAML: this tag is too long');
    throw error instanceof YAMLException ? yamlFault(source, error, tree.faultContext()) : error;
  }
  return tree.roots.filter(({ value }) => value !== null).map((root) => documentAt(source, root.value, root));
}
