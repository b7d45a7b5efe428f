# Checks that several XML formats share.
extends: charge_words

define:
  # A stated amount due must lie between zero and what the invoice leaves to pay, with or without
  # its rounding. Each format defines the numbers $due, $owed and $rounding. round(10 * x) = 0,
  # here and in the formats, says that a difference x is under 0.05.
  is_excessive: >-
    $due * ($owed - $due) < 0 and round(10 * ($due - $owed)) != 0 and
    round(10 * ($due - $owed - $rounding)) != 0
  due: "0"
  owed: "0"
  rounding: "0"
  # What senders write where they have no number to give.
  is_filler: >-
    not(translate(normalize-space(), '0Xx-./?* ', '')) or
    . = ('NA', 'N/A', '#N/A', 'N.A.', 'ND', 'N/D', 'N.D.', 'S/N', 'NONE', 'NULL', 'NAN', 'TBD',
    'UNKNOWN', 'NOT APPLICABLE')
