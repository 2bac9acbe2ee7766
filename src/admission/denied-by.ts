// Names the webhook or policy behind a denial, with the commands that show it.
import { ADMISSION_GROUP } from './requests.js';
import type { AdmissionDenial } from './denial.js';
import { kubectl } from '../model/kubectl.js';
import type { KubeObject } from '../model/object.js';
import { fullName, kubectlOn } from '../diagnose/wording.js';
import type { DiagnosisContext } from '../diagnose/context.js';
import { allWebhooks, sees, findWebhook, type Fault, type Webhook } from './webhooks.js';

type Surroundings = Pick<DiagnosisContext, 'evidence' | 'cluster'>;

export function guardOf(around: Surroundings, denial: AdmissionDenial, object: KubeObject): Fault {
  const { evidence, cluster } = around;
  const { by, name, binding } = denial;
  if (by === 'policy') {
    const targets = [
      `validatingadmissionpolicies.${ADMISSION_GROUP}/${name}`,
      ...(binding ? [`validatingadmissionpolicybindings.${ADMISSION_GROUP}/${binding}`] : []),
    ];
    const fixes = targets.map((target) => kubectl(cluster, undefined, 'describe', target));
    return { subject: `ValidatingAdmissionPolicy ${name}`, evidence: [], fixes };
  }
  const webhook = findWebhook(evidence, cluster, name, '', object);
  if (webhook) return describe(around, webhook);
  const kinds = 'validatingwebhookconfigurations,mutatingwebhookconfigurations';
  return { subject: `webhook ${name}`, evidence: [], fixes: [kubectl(cluster, undefined, 'get', kinds)] };
}

/** The server does not say who changed a request, so a webhook is named only if no other sees it. */
export function mutatorOf(around: Surroundings, object: KubeObject): Fault {
  const { evidence, cluster } = around;
  const [webhook, ...others] = allWebhooks(evidence).filter(
    (one) => one.configuration.type.kind.startsWith('Mutating') && sees(evidence, one, 'UPDATE', object),
  );
  if (webhook && others.length === 0) return describe(around, webhook);
  const fixes = [kubectl(cluster, undefined, 'get', 'mutatingwebhookconfigurations')];
  return { subject: 'a mutating webhook or policy', evidence: [], fixes };
}

function describe({ cluster }: Surroundings, { name, configuration }: Webhook): Fault {
  const fixes = [kubectlOn(cluster, 'describe', configuration)];
  return { subject: `webhook ${name} (${fullName(configuration)})`, evidence: [], fixes };
}
