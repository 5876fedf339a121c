;; The core module of an extractor that breaks the contract as an input's first letter says, and
;; otherwise emits one fixed record.
(module
  (import "trommel:plugin/meter@1.0.0" "begin" (func $begin (param i32)))
  (memory (export "memory") 4)
  (global $free (mut i32) (i32.const 0x20000))
  (data (i32.const 16) "{\"text\":\"fine\"}\n")

  (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32)
    (global.get $free)
    (global.set $free
      (i32.and (i32.add (i32.add (global.get $free) (local.get 3)) (i32.const 7)) (i32.const -8))))

  ;; Outcomes are written from 0x1000 and records from 0x10000.
  (func (export "trommel:plugin/extractor@1.0.0#extract")
    (param $data i32) (param i32) (param $ends i32) (param $inputs i32) (param i32 i32) (result i32)
    (local $index i32) (local $start i32) (local $letter i32) (local $end i32) (local $record i32)
    (i32.store (i32.const 0) (i32.const 0x10000))
    (i32.store (i32.const 4) (i32.mul (local.get $inputs) (i32.const 16)))
    (i32.store (i32.const 8) (i32.const 0x1000))
    (i32.store (i32.const 12) (local.get $inputs))
    (loop $each
      (call $begin (local.get $index))
      (local.set $letter (i32.load8_u (i32.add (local.get $data) (local.get $start))))
      (local.set $record (i32.add (i32.const 0x10000) (i32.mul (local.get $index) (i32.const 16))))
      (local.set $end (i32.mul (i32.add (local.get $index) (i32.const 1)) (i32.const 16)))
      (memory.copy (local.get $record) (i32.const 16) (i32.const 16))

      ;; beyond
      (if (i32.eq (local.get $letter) (i32.const 0x62)) (then (local.set $end (i32.const -1))))
      ;; count
      (if (i32.eq (local.get $letter) (i32.const 0x63)) (then (i32.store (i32.const 12) (i32.const 0))))
      ;; pointer
      (if (i32.eq (local.get $letter) (i32.const 0x70)) (then (i32.store (i32.const 0) (i32.const -16))))
      ;; utf-8
      (if (i32.eq (local.get $letter) (i32.const 0x75)) (then (i32.store8 (local.get $record) (i32.const 0xff))))
      ;; refuel
      (if (i32.eq (local.get $letter) (i32.const 0x72))
        (then (loop $forever (call $begin (local.get $index)) (br $forever))))

      (i32.store (i32.add (i32.const 0x1004) (i32.mul (local.get $index) (i32.const 8))) (local.get $end))
      (local.set $start (i32.load (i32.add (local.get $ends) (i32.mul (local.get $index) (i32.const 4)))))
      (local.set $index (i32.add (local.get $index) (i32.const 1)))
      (br_if $each (i32.lt_u (local.get $index) (local.get $inputs))))
    (i32.const 0)))
