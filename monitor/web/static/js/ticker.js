// A worker's timer keeps its pace in a hidden tab, where the page's own is slowed to once a minute.

onmessage = ({ data: milliseconds }) => setInterval(() => postMessage(null), milliseconds);
