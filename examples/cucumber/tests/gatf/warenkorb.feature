# language: de
Funktionalität: Der Warenkorb

  Szenario: Der Versand kommt hinzu
    Angenommen Lampe kostet 2400
    Wenn ich 1 Stück "Lampe" hinzufüge
    Dann beträgt die Summe 2900
