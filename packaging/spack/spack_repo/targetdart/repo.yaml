repo:
  namespace: targetdart
  api: v2.0
