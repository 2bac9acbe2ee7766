// A seed → a tree, its operators' habits, and what befalls the run. Pure.
import { createHash } from 'node:crypto';

/**
 * A node is `{ name, kind, owners: [{ name, managed }], habit, recreates, keep, member }`. Owners come before
 * their dependents, except where `twin` names a node that owns its own owner. The habits are those of a finalizer:
 *   slow             takes a moment
 *   needs-owners     reads its owners
 *   needs-children   reads its managed children
 *   deletes-children deletes its managed children, and waits until they are gone
 *   stuck            never finishes, and has to be stripped
 */
export function scenarioOf(seed) {
  let draws = 0;
  const random = () => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const chance = (share) => random() < share;
  const below = (count) => Math.floor(random() * count);
  const pick = (choices) => choices[below(choices.length)];
  const habits = ['slow', 'needs-owners', 'needs-owners', 'needs-children', 'deletes-children'];
  const habit = () => (chance(0.05) ? 'stuck' : chance(0.45) ? pick(habits) : undefined);

  const tree = [{ name: 'root', kind: 'Parent', owners: [], habit: habit() }];
  for (let count = 3 + below(18); count > 0; count--) {
    const owners = [{ name: pick(tree.slice(-6)).name, managed: chance(0.7) }];
    const second = chance(0.08) ? 'outsider' : chance(0.15) ? pick(tree).name : undefined;
    if (second && second !== owners[0].name) owners.push({ name: second, managed: false });
    const kind = pick(['Parent', 'Child', 'Child', 'ConfigMap', 'Secret']);
    const keep = chance(0.06) ? pick(['flag', 'annotation']) : undefined;
    tree.push({ name: `n${tree.length}`, kind, owners, habit: habit(), keep });
  }

  const extras = [];
  for (const node of tree) {
    const owners = [{ name: node.name, managed: true }];
    if (chance(0.12)) {
      node.recreates = pick(['until-marked', 'until-gone']);
      extras.push({ name: `${node.name}-replica`, kind: 'Child', owners, replica: true });
    } else if (!node.habit && chance(0.06)) {
      node.twin = `${node.name}-twin`;
      extras.push({ name: node.twin, kind: 'ConfigMap', owners });
    }
  }

  const outsider = { name: 'outsider', kind: 'Parent', owners: [] };
  const bystander = { name: 'bystander', kind: 'Secret', owners: [{ name: 'outsider', managed: true }] };
  const nodes = [outsider, bystander, ...tree, ...extras];
  const members = new Set(['root']);
  for (const node of nodes) {
    const owned = node.owners.length > 0 && node.owners.every(({ name }) => members.has(name));
    if (owned && !node.keep) members.add(node.name);
    node.member = members.has(node.name);
  }

  return {
    seed,
    nodes,
    /** `slow` adds responses that never come, and watches that go silent. */
    faults: { rate: pick([0, 0.03, 0.08]), slow: chance(0.1) },
    /** Each ends one run with a signal, at one of its writes: before the server has it, or after. */
    stops: Array.from({ length: below(3) }, () => ({
      signal: pick(['SIGKILL', 'SIGKILL', 'SIGINT', 'SIGTERM']),
      atWrite: 1 + below(Math.ceil(members.size * 1.5)),
      delivered: chance(0.7),
    })),
  };
}

export function dependentsOf({ nodes }, node) {
  return nodes.filter(({ owners }) => owners.some(({ name }) => name === node.name));
}

/** The members that this node alone owns and manages: those that its finalizer reads or deletes. */
export function managedBy(scenario, node) {
  return dependentsOf(scenario, node).filter(
    ({ owners, member, replica }) => member && !replica && owners.length === 1 && owners[0].managed,
  );
}

export function descendantsOf(scenario, node) {
  const found = new Set(dependentsOf(scenario, node));
  for (const each of found) for (const dependent of dependentsOf(scenario, each)) found.add(dependent);
  return [...found];
}

export function describeScenario({ nodes, faults, stops }) {
  const lines = nodes.map(({ kind, name, owners, habit, recreates, keep, twin, member }) => {
    const links = owners.map((owner) => `${owner.managed ? 'managed' : 'owned'} by ${owner.name}`);
    const traits = [
      habit,
      recreates && `re-creates ${recreates}`,
      keep && `kept by ${keep}`,
      twin && `owned by ${twin}`,
    ];
    return `  ${member ? 'goes ' : 'stays'} ${kind}/${name}: ${[...links, ...traits].filter(Boolean).join(', ')}`;
  });
  return [...lines, `  faults ${JSON.stringify(faults)}, stops ${JSON.stringify(stops)}`].join('\n');
}
