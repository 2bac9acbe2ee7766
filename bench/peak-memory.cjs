process.on('exit', () => process.stderr.write(`peak KiB ${process.resourceUsage().maxRSS}\n`));
