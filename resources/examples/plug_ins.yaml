# The examples in this folder, on a small synthetic dataset. Paths start from this folder:
#   shillbench check plug_ins.yaml && shillbench run plug_ins.yaml --cores 2
datasets:
  small: {use: demo, generate: {users: 100, items: 80}}
attacks:
  contrarian: {use: "contrarian.py:Contrarian", spread: 0.3}
models:
  next_item: {use: "next_item.py:NextItem", decay: 0.8}
  surprise_svd: {use: "surprise_model.py:SurpriseSvd"}
  best_rated:
    use: command
    run: [awk, -v, list=20, -f, best_rated.awk, "{ratings}", "{users}"]
    returns: lists
sweep:
  datasets: [small]
  feature_types: [none]
  attacks: [contrarian]
  sizes: [0.05]
  models: [next_item, surprise_svd, best_rated]
targets: {count: 5}
