// A Service's cluster IP and node ports. It asks for its former ones, and the server assigns others where those are taken.
import type { ApiError } from '../../kube/api-error.js';
import { field, listField, textField, type Json, type JsonObject } from '../../model/object.js';
import { drop } from '../restorable.js';

export interface NewAddress {
  readonly what: string;
  readonly former: string;
  readonly present: string;
}

export function dropAddresses(service: JsonObject): void {
  dropClusterIp(service);
  drop(service, ['spec'], ['healthCheckNodePort']);
  for (const port of listField(service, 'spec', 'ports')) drop(port, [], ['nodePort']);
}

/** The server reports this as an internal error, and names no field. */
export function isHealthPortTaken({ message }: Error): boolean {
  return message.includes('failed to allocate requested HealthCheck NodePort');
}

/** The server refuses one at a time. */
export function dropRefusedAddress(service: JsonObject, error: ApiError): void {
  if (isHealthPortTaken(error)) drop(service, ['spec'], ['healthCheckNodePort']);
  for (const path of error.fields) {
    if (path.startsWith('spec.clusterIP')) dropClusterIp(service);
    const index = /^spec\.ports\[(\d+)\]\.nodePort$/.exec(path)?.[1];
    if (index !== undefined) drop(listField(service, 'spec', 'ports')[Number(index)], [], ['nodePort']);
  }
}

export function newAddresses(saved: JsonObject, live: JsonObject): NewAddress[] {
  const sameIn = (service: JsonObject, port: Json): Json | undefined =>
    listField(service, 'spec', 'ports').find((one) => field(one, 'name') === field(port, 'name'));
  const pairs = [
    ['cluster IP', saved.spec, live.spec, 'clusterIP'] as const,
    ...listField(saved, 'spec', 'ports').map(
      (port) => ['node port', port, sameIn(live, port), 'nodePort'] as const,
    ),
    ['health check port', saved.spec, live.spec, 'healthCheckNodePort'] as const,
  ];
  return pairs.flatMap(([what, before, now, key]) => {
    const [former, present] = [field(before, key), field(now, key)] as (string | number | undefined)[];
    return former && present && former !== present
      ? { what, former: `${former}`, present: `${present}` }
      : [];
  });
}

function dropClusterIp(service: JsonObject): void {
  if (textField(service, 'spec', 'clusterIP') !== 'None')
    drop(service, ['spec'], ['clusterIP', 'clusterIPs']);
}
