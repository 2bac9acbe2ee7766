import { expect } from 'chai';
import { readCommandLine } from '../../../src/cli/command-line.ts';
import { outputOf, toRequest } from '../../../src/cli/options.ts';
import { parseFlags } from '../../../src/cli/parse-flags.ts';
import { parseDocuments } from '../../../src/files/documents.ts';
import { findSchema } from '../../../src/kube/schemas.ts';
import { lintPacks } from '../../../src/rules/lint/lint.ts';
import { WELL_KNOWN_TYPES } from '../../../src/rules/lint/well-known.ts';
import { validatePack } from '../../../src/rules/validate.ts';

const text = { type: 'string' };
const struct = (properties, more) => ({ type: 'object', properties, ...more });
const named = struct({ name: text });

const SPECS = {
  'Db.db.example.com': {
    replicas: { type: 'integer' },
    paused: { type: 'boolean' },
    policy: { ...text, enum: ['Delete', 'Retain'] },
    secretRef: named,
    backupName: text,
    storage: struct({ className: text }),
    users: { type: 'array', items: struct({ role: { ...text, enum: ['admin'] }, login: text }) },
    selector: { type: 'object', additionalProperties: text },
    config: struct({ engine: text }, { 'x-kubernetes-preserve-unknown-fields': true }),
  },
  'Backup.db.example.com': { database: text, bucket: text, order: { type: 'integer' } },
  'Fleet.db.example.com': { secretName: text },
  'HTTPRoute.gateway.example.io': {},
  'Cluster.eks.services.example.aws': {},
};

const custom = Object.keys(SPECS).map((name) => {
  const [kind, ...group] = name.split('.');
  const plural = `${kind.toLowerCase()}s`;
  return {
    kind,
    group: group.join('.'),
    version: 'v1',
    plural,
    shortNames: [],
    namespaced: kind !== 'Fleet',
    verbs: ['list'],
  };
});

const catalog = {
  types: [...WELL_KNOWN_TYPES, ...custom],
  silentGroups: new Set(['down.example.com']),
  schemaOf(type) {
    const spec = SPECS[`${type.kind}.${type.group}`];
    if (!spec) return 'there is none';
    const schema = struct({ spec: struct(spec) }, { 'x-kubernetes-group-version-kind': [type] });
    const name = [...type.group.split('.').reverse(), 'v1', type.kind].join('.');
    return { shape: findSchema({ components: { schemas: { [name]: schema } } }, type), versions: new Map() };
  },
};

const HEAD = 'apiVersion: safe-delete.dev/v1\nkind: RulePack\nname: mine\nrules:\n';
const lint = (source, against) =>
  lintPacks({ builtIn: [], own: parseDocuments(source, 'f').map(validatePack) }, against).findings;

function said(rule, against) {
  const full = rule.replace(/\b(Db|Backup|Fleet)\b(?=[ ,\]])/g, '$1.db.example.com');
  const because = rule.includes('because') ? '' : 'because: so, ';
  return lint(`${HEAD}  - { name: r, ${because}${full} }`, against).map(
    ({ severity, message, didYouMean }) => `${severity}: ${message} -> ${didYouMean.join(' | ')}`,
  );
}

const keep = (selector) => `for: { ${selector} }, keep: true`;
const adds = (selector, subject = 'Db') => `for: { kind: ${subject} }, member: { objects: { ${selector} } }`;

function each(cases, against) {
  for (const [rule, expected] of cases) {
    it(rule, () => {
      const remarks = said(rule, against);
      expect(remarks).to.have.length(expected ? 1 : 0, remarks.join('\n'));
      if (expected) expect(remarks[0]).to.match(expected);
    });
  }
}

const uses = (entry) => `for: { kind: Db }, uses: { under: spec, references: [{ ${entry} }] }`;

const blockedBy = (because, more = '') =>
  `because: '${because}', for: { kind: Fleet }, block: { by: { kind: Db } ${more} }`;
const listed = (rest) =>
  adds(`kind: Backup, name: a, listedBy: { holder: { kind: Db, name: b }, ${rest} }`, 'Fleet');

describe('the check of a pack', () => {
  describe('checks each path against the object that it is read from', () =>
    each(
      [
        [blockedBy('{by.spec.policy or spec.secretName after - before .}')],
        [blockedBy('{spec.secretName or by.spec.polcy}'), /^error: .*-> spec.policy$/],
        [blockedBy('{related.spec.bucket}', ', related: { kind: Backup, ref: spec.backupName }')],
        [
          blockedBy('{related.spec.buckt}', ', related: { kind: Backup, ref: spec.backupName }'),
          /-> spec.bucket$/,
        ],
        [blockedBy('{related.spec.bucket}'), /^error: .* only in .* a rule with `related`/],
        [listed("at: spec.users, entry: { login: '{spec.bucket}' }")],
        [listed("at: spec.user, entry: { login: '{spec.bucket}' }"), /^error: .*-> spec.users$/],
        [listed("at: spec.users, entry: { logn: '{spec.bucket}' }"), /^error: .*-> spec.users.login$/],
        [listed("at: spec.users, entry: { login: '{spec.buckt}' }"), /^error: .*-> spec.bucket$/],
      ],
      catalog,
    ));

  describe('checks what a kind uses and breaks', () =>
    each(
      [
        [uses('kind: Secret, at: secretRef')],
        [uses('kind: Pod, at: selector, selector: any')],
        [uses('kind: Backup, at: storage, name: className')],
        [uses('kind: Secret, at: secretReff'), /^error: .*-> spec.secretRef$/],
        [uses('kind: Secrets, at: secretRef'), /^error: .*-> Secret$/],
        [uses('kind: Secret, at: storage'), /^error: spec.storage is no reference/],
        [uses("kind: '*', at: secretRef"), /^error: spec.secretRef gives no kind/],
        [
          'for: { kind: Db }, breaks: { objects: { kind: Backup, backRef: spec.databse } }',
          /-> spec.database$/,
        ],
        ["for: { kind: Db }, breaks: { fix: 'kubectl get {spec.backupNam}' }", /-> .*spec.backupName/],
      ],
      catalog,
    ));

  describe('tells a mistaken kind from one that is not installed', () =>
    each(
      [
        [keep('kind: Deployment'), /^error: .*lacks its group.*-> Deployment.apps$/],
        [keep('kind: Configmap'), /^error: .*-> ConfigMap$/],
        [keep("kind: 'Back*'"), /^error: .*-> Back\*.db.example.com$/],
        [keep('kind: Secret.v1'), /^error: .*wrong group -> Secret$/],
        [keep('kind: Deployment.v1.apps'), /^error: .*-> Deployment.apps$/],
        [keep('kind: Role.rbac.k8s.io'), /^error: .*-> Role.rbac.authorization.k8s.io$/],
        [keep('kind: Backups.db.example.com'), /^error: .*-> Backup.db.example.com$/],
        [keep('kind: Backup.db.exmaple.com'), /^error: .*-> Backup.db.example.com$/],
        [keep('kind: Backup.db.example.io'), /^error: .*-> Backup.db.example.com$/],
        [keep('kind: Backup.example.com'), /^error: .*-> Backup.db.example.com$/],
        [keep("kind: '*.db.exampel.com'"), /^error: .*-> \*.db.example.com$/],
        [keep('kind: Rollout.apps'), /^error: the group apps has no kind Rollout/],
        [keep('resource: backups'), /^error: .*-> backups.db.example.com$/],
        [keep("kind: '*.example.com'"), /^note: .*-> \*.db.example.com$/],
        [keep('kind: HTTPRoute.gate.example.io'), /^note: .*-> HTTPRoute.gateway.example.io$/],
        [keep('kind: Backup.other.io'), /^note: .*not installed/],
        [keep('kind: Restore.db.example.com'), /^note: .*not installed/],
        [keep('kind: TCPRoute.gateway.example.io'), /^note: /],
        [keep('kind: Cluster.ecs.services.example.aws'), /^note: /],
        [keep('kind: [Backup, Backups.db.example.com]'), /^note: /],
        [keep('kind: Backup.down.example.com')],
        [keep('kind: Ingress.extensions'), /^error: .*-> Ingress.networking.k8s.io$/],
      ],
      catalog,
    ));

  describe('reads each path from the type that the matcher reads it from', () =>
    each(
      [
        [adds("kind: Backup, fields: { spec.database: '{spec.backupName}' }")],
        [adds("kind: Backup, name: '{spec.database}'"), /^error: Db\S+ has no field spec.database/],
        [adds('kind: Backup, ref: spec.backupName')],
        [adds('kind: Backup, backRef: spec.backupName'), /^error: Backup\S+ has no field/],
        [adds("kind: Secret, name: '{spec.bucket}', via: { kind: Backup, ref: spec.backupName }")],
        [adds("kind: Secret, name: '{spec.policy}', via: { kind: Backup, is: dependent }"), /^error: Backup/],
        [adds("kind: Backup, has: { kind: Secret, name: '{spec.bucket}' }")],
        [adds("kind: Backup, is: dependent, unless: { fields: { spec.bucket: '{spec.policy}' } }")],
        [adds('kind: Backup, is: dependent, unless: { fields: { spec.policy: x } }'), /^error: Backup/],
        ['for: { kind: Db }, before: { rank: { among: { kind: Backup }, by: spec.order, first: lowest } }'],
        ['for: { kind: Db }, before: { rank: { by: spec.order, first: lowest } }', /^error: Db/],
        [`because: '{spec.polcy}', ${keep('kind: Db')}`, /^error: .*-> spec.policy$/],
        ["for: { kind: Db }, destroys: { by: { kind: Backup }, fix: '{by} {spec.bucket}' }", /^error: Db/],
        ["for: { kind: Db }, block: { fix: 'look at {by}' }", /^error: {by} has a value only/],
        ['for: { kind: Db }, leaves: { objects: { kind: Backup, backRef: spec.db } }', /^error: Backup/],
      ],
      catalog,
    ));

  describe('follows a schema as a path follows an object', () =>
    each(
      [
        [keep("kind: Db, fields: { 'spec.users[role=admin].login': a, 'spec.selector[a.b/c]': d }")],
        [keep("kind: Db, fields: { 'spec.users[0].login': a }"), /^error: .*-> spec.users.login$/],
        [
          keep("kind: Db, fields: { 'spec.users[rol=admin].login': a }"),
          /-> spec.users\[role=admin\].login$/,
        ],
        [keep('kind: Db, fields: { spec.className: a }'), /^error: .*no field spec.className/],
        [keep('kind: Db, fields: { spce.stroage.className: a }'), /^error: .*-> spec.storage.className$/],
        [keep('kind: Backup, fields: { spec.region: a }'), /^error: .*spec has database, bucket, order/],
        [keep('kind: Db, fields: { spec.config.any.thing: a }')],
        [keep('kind: Db, fields: { spec.config.engin: a }'), /^note: .*-> spec.config.engine$/],
        [keep('kind: [Db, Backup], fields: { spec.bucket: a }')],
        [keep("kind: '*.db.example.com', fields: { spec.region: a }"), /^note: none of/],
        [adds('kind: Secret, ref: [spec.secretRef, spec.credentials]'), /^note: /],
        [adds('kind: Secret, ref: [spec.secretRef, spec.backupNmae]'), /^error: /],
      ],
      catalog,
    ));

  describe('finds what the schema rules out', () =>
    each(
      [
        [keep("kind: Db, fields: { spec.policy: [Delete, 'Ret*'], spec.replicas: 3, spec.paused: 'true' }")],
        [keep('kind: Db, fields: { spec.policy: { anyCase: retain } }')],
        [keep('kind: Db, fields: { spec.policy: Orphan }'), /^error: .*Delete or Retain/],
        [keep('kind: Db, fields: { spec.policy: [Delete, Orphan] }'), /^note: /],
        [keep('kind: Db, fields: { spec.paused: yes }'), /^error: .*true or false/],
        [keep('kind: Db, fields: { spec.replicas: three }'), /^error: .*whole number/],
        [keep('kind: Db, fields: { spec.secretRef: a }'), /^error: .*is an object/],
        [keep('kind: Db, fields: { spec.secretRef: { present: true } }')],
        [adds("kind: Secret, name: '{spec.secretRef}'"), /^error: .*is an object/],
        [adds('kind: Secret, ref: spec.storage'), /^error: .*no reference/],
        [adds('ref: spec.secretRef'), /^error: .*needs a `kind`/],
        [adds('kind: Secret, ref: spec.secretName', 'Fleet'), /^error: .*gives no namespace/],
        [adds("kind: Secret, namespace: '{namespace}'", 'Fleet'), /^error: .*cluster-scoped/],
        [keep('kind: Fleet, scope: namespaced'), /^error: .*cluster-scoped/],
      ],
      catalog,
    ));

  describe('finds without a cluster', () =>
    each([
      [keep('kind: Db, fields: { spec.anything: a }')],
      [keep('kind: Widget'), /^error: .*lacks its group/],
      [keep('kind: StatefulSet.app'), /^error: .*-> StatefulSet.apps$/],
      [keep('kind: Secret, fields: { data.token: a }'), /^error: .*Secret's data/],
      [keep('kind: ConfigMap, fields: { data.token: a }')],
      [keep('fields: { metadata.lables.app: a }'), /^error: .*-> metadata.labels.app$/],
      [keep('fields: { labels.example.com: a }'), /^error: .*-> labels\[example.com\]$/],
      [keep('fields: { ownerReferences.knid: A }'), /^error: .*-> ownerReferences.kind$/],
      [adds("kind: Secret, name: '{nmae}-ca'"), /^error: .*-> name$/],
      [adds("kind: Secret, labels: { of: '{namespace}/{name}' }"), /^error: .*label value/],
      [keep('kind: Secret, name: Token'), /^error: .*can never be a name/],
      [keep("kind: Role.rbac.authorization.k8s.io, name: 'system:Admin'")],
      [keep('scope: cluster, namespace: a'), /^error: .*cluster-scoped/],
      [keep("kind: Node, namespace: '*'")],
      ['for: { kind: Db }, before: { first: { kind: Pod, member: false } }', /^error: .*only members/],
      ['for: { kind: Db }, before: { first: { kind: Pod, via: { kind: Backup, member: false } } }'],
      [adds('kind: Binding, name: a'), /^error: .*cannot list/],
    ]));

  it('suggests a key of the language for one that is unknown', () => {
    expect(() => said(keep('kind: Secret, backref: a'))).to.throw('unknown key. Did you mean backRef?');
  });

  describe('places a mistake', () => {
    const yaml = `${HEAD}  - name: a
    because: so
    for: &shared
      kind: Deployment
    keep: true
  - { name: b, because: so, for: *shared, keep: true }
  - { name: c, because: so, for: { <<: *shared, name: x }, keep: true }
`;
    const places = (source) =>
      lint(source).map(({ line, column, alsoAt }) => [
        `${line}:${column}`,
        ...alsoAt.map((also) => also.line),
      ]);

    it('at the anchor, once, and names the lines of its aliases', () => {
      for (const source of [yaml, `\uFEFF${yaml.replaceAll('\n', '\r\n')}`])
        expect(places(source)).to.deep.equal([['8:7', 10, 11]]);
    });

    it('in JSON', () => {
      const json = JSON.stringify(parseDocuments(yaml, 'f')[0].value, undefined, 2);
      expect(places(json)).to.deep.equal([['10:9', 18, 26]]);
    });
  });
});

describe('the flags for rule packs', () => {
  async function parse(line) {
    const { words, flags } = readCommandLine(line.split(' '));
    const parsed = await parseFlags(flags);
    return outputOf(toRequest({ words, flags }, parsed, {}), parsed);
  }

  for (const [line, message] of [
    ['--check-rules pack.yaml', 'takes no type, name or file'],
    ['--check-rules -f pack.yaml', 'cannot be used with --filename'],
    ['--check-rules --dry-run', 'cannot be used with --dry-run'],
    ['--check-rules --trace-rules', 'cannot be used with --trace-rules'],
    ['--check-rules -o dot', 'does not take "dot"'],
    ['pod a --release --trace-rules', 'cannot be used with --trace-rules'],
    ['--trace-rules', 'Say what to delete'],
  ]) {
    it(`refuse ${line}`, async () => {
      const error = await parse(line).catch((thrown) => thrown);
      expect(error.message).to.include(message);
      expect(error.exitCode).to.equal(2);
    });
  }
});
