// Charts made of builders' manifests, and the real Helm to install them.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { Job, podTemplate } from './objects.js';
import { scratchDirectory } from './scratch.js';
import { findTool } from './tools.js';

/** Gives `{ 3: helm, 4: helm }`, each called like `cluster.run`. Unless told otherwise, it insists on exit 0. */
export async function findHelms(cluster) {
  const helms = {};
  for (const major of [3, 4]) {
    const command = [await findTool(`helm-${major}`)];
    helms[major] = (args, more) => cluster.run(args, { command, exit: 0, ...more });
  }
  return helms;
}

/** Gives the chart's directory. With `subchartCrds`, it has a subchart that holds only those. */
export function writeChart(templates, crds = [], options = {}) {
  const { name = 'shop', subchartCrds, directory = scratchDirectory('chart') } = options;
  const version = '1.2.3';
  const dependencies = subchartCrds && [{ name: 'crds', version }];
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, 'Chart.yaml'), stringify({ apiVersion: 'v2', name, version, dependencies }));
  if (subchartCrds) writeChart([], subchartCrds, { name: 'crds', directory: join(directory, 'charts/crds') });
  for (const [folder, objects] of Object.entries({ templates, crds })) {
    mkdirSync(join(directory, folder));
    for (const [index, object] of objects.entries())
      writeFileSync(join(directory, folder, `${index}.yaml`), stringify(object, { lineWidth: 0 }));
  }
  return directory;
}

/** The options of a builder that make its object a hook. */
export function hook(events, { weight, policy } = {}) {
  const annotations = {
    'helm.sh/hook': events,
    'helm.sh/hook-weight': weight?.toString(),
    'helm.sh/hook-delete-policy': policy,
  };
  return { annotations };
}

/** Under `kubelet({ phaseOf })`, its Pod takes this `phase`, and follows the annotation if a test changes that. */
export function hookJob(name, events, { phase = 'Succeeded', spec, ...options } = {}) {
  const template = podTemplate(name, { restartPolicy: 'Never', ...spec });
  template.metadata.annotations = { phase };
  return Job(name, { ...hook(events, options), spec: { backoffLimit: 0, template } });
}

export const phaseOf = (pod) => pod.metadata.annotations?.phase ?? 'Running';
