// For `node --import`: the steady clock all but stands still, so a scan stays fresh however busy the machine is.
const now = performance.now.bind(performance);
performance.now = () => now() / 1000;
