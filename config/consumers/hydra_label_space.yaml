# Hydra's label space for the shipped models' classes, ungrouped.
total_semantic_labels: 41
dynamic_labels: [31]
invalid_labels: [0, 255]
surface_places_labels: [2, 20]
object_labels: [3, 4, 5, 6, 7, 10, 11, 12, 14, 15, 17, 18, 19, 21, 23, 24, 25, 26, 27, 28, 29, 30, 32, 33, 34, 35, 36, 37, 39, 40]
label_names:
  - {label: 0, name: unknown}
  - {label: 1, name: wall}
  - {label: 2, name: floor}
  - {label: 3, name: cabinet}
  - {label: 4, name: bed}
  - {label: 5, name: chair}
  - {label: 6, name: sofa}
  - {label: 7, name: table}
  - {label: 8, name: door}
  - {label: 9, name: window}
  - {label: 10, name: bookshelf}
  - {label: 11, name: picture}
  - {label: 12, name: counter}
  - {label: 13, name: blinds}
  - {label: 14, name: desk}
  - {label: 15, name: shelves}
  - {label: 16, name: curtain}
  - {label: 17, name: dresser}
  - {label: 18, name: pillow}
  - {label: 19, name: mirror}
  - {label: 20, name: floor mat}
  - {label: 21, name: clothes}
  - {label: 22, name: ceiling}
  - {label: 23, name: books}
  - {label: 24, name: refridgerator}
  - {label: 25, name: television}
  - {label: 26, name: paper}
  - {label: 27, name: towel}
  - {label: 28, name: shower curtain}
  - {label: 29, name: box}
  - {label: 30, name: whiteboard}
  - {label: 31, name: person}
  - {label: 32, name: night stand}
  - {label: 33, name: toilet}
  - {label: 34, name: sink}
  - {label: 35, name: lamp}
  - {label: 36, name: bathtub}
  - {label: 37, name: bag}
  - {label: 38, name: otherstructure}
  - {label: 39, name: otherfurniture}
  - {label: 40, name: otherprop}
