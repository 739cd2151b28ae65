from plait.corpus.splitting import split as split
