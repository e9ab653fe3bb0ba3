; Long fills and copies, which move several bytes with each push or pull.

                export  terzet_fill, terzet_copy

; Puts B in each byte from X - 24 up to U. The last 24 may overlap the others.
                section code
terzet_fill:    pshs    x
                tfr     b,a
                tfr     d,x
                leay    ,x
.more:          pshu    d,x,y
                pshu    d,x,y
                pshu    d,x,y
                pshu    d,x,y
                cmpu    ,s
                bhi     .more
                puls    u
                pshu    d,x,y
                pshu    d,x,y
                pshu    d,x,y
                pshu    d,x,y
                rts

; Copies 8 times B bytes upward from U to X.
                section code
terzet_copy:    leay    ,x
                incb
                lsrb
                pshs    b
                bcc     .half
                leay    8,y
.more:          pulu    d,x
                std     -8,y
                stx     -6,y
                pulu    d,x
                std     -4,y
                stx     -2,y
.half:          pulu    d,x
                std     ,y
                stx     2,y
                pulu    d,x
                std     4,y
                stx     6,y
                leay    16,y
                dec     ,s
                bne     .more
                puls    b,pc
