/** Text that YAML 1.1, which kubectl reads, and YAML 1.2 both take for a string without quotes. */
const PLAIN = /^(?!(y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$)[a-z][\w./-]*( [\w./(),-]+)*$/i;

/** What YAML forbids or takes for a line break, and what a terminal acts on. */
const INVISIBLE = /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\ufffe\uffff]/gu;

/** YAML that any parser reads back as the same value, and that is safe to print. */
export async function yamlText(value: object): Promise<string> {
  // The package is CommonJS, so in a bundle a dynamic import of it has only a default export.
  const { Document, visit } = (await import('yaml')).default;
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && !PLAIN.test(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true })
    .replace(INVISIBLE, (character) => `\\U${character.codePointAt(0)!.toString(16).padStart(8, '0')}`);
}
