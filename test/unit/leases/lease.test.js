import { expect } from 'chai';
import { toWhole } from '../../../src/kube/metadata.ts';
import { leaseBody, parseLease, TERM_MS, toName } from '../../../src/leases/lease.ts';
import { signReader } from '../../../src/leases/signs.ts';
import { ASIDE_TYPES, TYPES } from '../../sim/kinds.js';
import { randomOf } from '../../sim/random.js';

const ID = '0123456789ab';
const NOW = Date.UTC(2030, 0, 1);

const stored = (content, now = NOW) => {
  const given = {
    number: 1,
    holder: 'me',
    since: NOW,
    keeps: [],
    keepsData: false,
    roots: new Map(),
    strays: new Map(),
    allowed: [],
    accepted: [],
    flags: [],
    isResumed: false,
  };
  const body = JSON.parse(JSON.stringify(leaseBody(ID, { ...given, ...content })));
  return { body, lease: parseLease(toWhole(ASIDE_TYPES.Lease, body), now) };
};
const objectOf = (kind, namespace, uid, owners = []) => ({
  type: TYPES[kind],
  namespace,
  uid,
  owners,
  labels: {},
});

describe("a teardown's Lease", () => {
  it('gives back what was put in it, and names its roots, their dependents, and nothing else', () => {
    for (let seed = 1; seed <= 200; seed++) {
      const { pick, between, chance } = randomOf(seed);
      const some = (prefix) =>
        Array.from({ length: between(0, 5) }, (_, n) =>
          objectOf(pick(['App', 'Secret', 'Namespace']), pick(['a', 'b']), `${prefix}-${seed}-${n}`),
        );
      const [earlier, later, others] = ['earlier', 'later', 'other'].map(some);
      const content = {
        number: between(1, 9),
        user: pick(['system:serviceaccount:ci:job', 'Zoë Z']),
        command: "kubectl safe-delete -l 'a in (b, c)'",
        keeps: ['secrets', 'apps.sim.example.com/one'].filter(() => chance(0.5)),
        keepsData: chance(0.5),
        allowed: ['in-use', 'data-loss'].filter(() => chance(0.5)),
        accepted: ['AbCdEf-_', '01234567'].filter(() => chance(0.5)),
        flags: ['cascade=orphan', 'no-hold'].filter(() => chance(0.5)),
        isResumed: chance(0.5),
        roots: toName(later, [stored({ roots: toName(earlier, []) }).lease.roots]),
      };

      const { lease } = stored(content);

      expect(lease, `seed ${seed}`).to.deep.include(content);
      const roots = [...earlier, ...later];
      const dependents = roots.map((root) => objectOf('Secret', 'a', `under-${root.uid}`, [root]));
      expect(
        [...roots, ...dependents, ...others].filter((one) => signReader([lease])(one).includes(ID)),
      ).to.deep.equal([...roots, ...dependents]);
    }
  });

  it('fits in an object with 50,000 roots and a command that names them', () => {
    const roots = Array.from({ length: 50_000 }, (_, n) =>
      objectOf('Secret', `${'n'.repeat(55)}${n}`, `uid-${n}`),
    );
    const { body } = stored({
      roots: toName(roots, []),
      strays: toName(roots, []),
      accepted: roots.map(() => '01234567'),
      command: 'secret/name '.repeat(50_000),
    });
    expect(JSON.stringify(body.metadata.annotations).length).to.be.below(256 * 1024);
  });

  it('is alive only with a holder, and within a term of its renewal either way', () => {
    const ages = [0, TERM_MS - 1, TERM_MS, -TERM_MS];
    expect(ages.map((age) => stored({}, NOW + age).lease.isAlive)).to.deep.equal([true, true, false, false]);
    expect(stored({ holder: '' }).lease.isAlive).to.equal(false);
  });
});
