/** The names in a backup's directory. The manifest has no `.json`, or `kubectl create -f` would read it. */
export const BACKUP_FILES = {
  originals: 'originals.jsonl',
  manifest: 'backup.info',
  readme: 'README.txt',
  remade: 'remade',
} as const;
