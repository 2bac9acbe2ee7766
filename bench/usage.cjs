process.on('exit', () => process.stderr.write(`peak KiB ${process.resourceUsage().maxRSS}\n`));
process.on('SIGUSR2', () => {
  const { user, system } = process.cpuUsage();
  process.stderr.write(`CPU ms ${(user + system) / 1000}\n`);
});
