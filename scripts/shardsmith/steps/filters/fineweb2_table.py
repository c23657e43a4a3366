"""FineWeb-2's figures for its 37 largest languages, and for Burmese, Khmer and Lao.

They are those of Penedo et al. (2025), "FineWeb2: One Pipeline to Scale Them All", as published under the Apache
License 2.0 in the folder configs/ of https://github.com/huggingface/fineweb-2.
"""

# ruff: noqa: E501

# The columns: the language and its two-letter code; then, in thousandths, GlotLID's least score, the most duplicate
# lines, the most characters in the top and the duplicate n-grams, the least punctuated lines, the most newlines per word
# and the least alphabetic words; and last the least and the greatest mean length of a word.
#           score line top2 top3 top4 dup5 dup6 dup7 dup8 dup9 dp10 punc newl alph min max
THRESHOLDS = """\
rus_Cyrl ru  900  322  184  164  146  168  156  145  133  121  109  231  139  713   3  11
cmn_Hani zh  692  287  256  201  171  198  182  167  154  140  127  106  178  735   1   5
deu_Latn de  821  263  169  153  137  141  134  126  117  108   98    0  152  774   0  15
jpn_Jpan ja  886  328  239  196  172  243  225  207  190  175  159   96  130  759   1   6
spa_Latn es  840  252  156  140  125  145  136  127  117  108   99  182  138  825   3  14
fra_Latn fr  824  264  161  149  134  150  141  131  121  111  100  100  185  812   2  11
ita_Latn it  817  246  198  156  133  144  136  127  118  109  100   25  200  807   3  21
por_Latn pt  799  287  371  191  163  163  153  141  130  119  108   77  186  814   3  13
pol_Latn pl  689  320  222  198  176  172  160  148  136  123  111   87  158  726   3  12
nld_Latn nl  689  296  213  182  158  156  146  136  126  115  104  102  154  828   3  17
ind_Latn id  685  241  194  166  145  166  155  144  133  122  111  111  157  805   3  12
vie_Latn vi  802  293  223  197  171  178  163  150  136  124  111  333  103  803   3  11
fas_Arab fa  850  246  189  164  143  157  147  137  127  117  107  200  150  812   2   9
arb_Arab ar  711  304  197  172  146  165  153  142  131  120  109  143  189  787   2   9
tur_Latn tr  875  272  214  168  147  154  144  134  124  113  103   91  222  773   3  21
tha_Thai th  900  349  221  197  162  185  168  152  137  124  111    0  153  900   2  10
ukr_Cyrl uk  900  300  189  172  153  160  148  136  124  113  102  167  175  694   3  11
ell_Grek el  826  310  194  175  156  174  163  153  142  130  119  167  116  809   3  11
kor_Hang ko  842  374  282  228  185  201  184  168  154  140  127   62  196  791   1   6
ces_Latn cs  880  311  206  183  165  168  157  145  133  121  109   60  182  781   3  11
swe_Latn sv  629  292  242  195  174  156  147  136  125  116  105  200  135  841   3  12
hun_Latn hu  744  322  226  198  172  169  159  148  136  124  112   67  231  766   3  15
ron_Latn ro  822  289  161  146  131  160  149  138  127  117  106   81  207  779   1  14
nob_Latn no  813  283  204  175  150  146  139  128  119  110   99  107  167  783   3  12
dan_Latn da  300  305  367  297  232  169  158  147  134  123  112  100  182  798   3  11
bul_Cyrl bg  900  317  173  157  139  170  158  144  131  120  108  154  142  756   3  10
fin_Latn fi  764  293  253  202  179  153  143  133  122  112  101  114  161  755   3  14
hin_Deva hi  692  206  208  198  161  135  125  116  108   99   90   91  316  837   2  21
ben_Beng bn  872  203  177  158  147  118  108   99   90   82   73  125  171  800   3  24
slk_Latn sk  667  319  316  218  171  176  165  152  140  127  115    0  214  752   2  11
heb_Hebr he  900  340  239  202  173  160  151  140  129  118  108  200  126  799   2   9
lit_Latn lt  699  320  247  210  174  175  163  150  137  126  114  167  190  688   3  12
bos_Latn bs  516  262  157  142  128  144  136  127  117  108   98  100  196  764   1  16
slv_Latn sl  600  317  262  225  189  170  158  146  135  123  111   45  273  781   2  12
ekk_Latn et  638  363  345  268  215  172  161  150  139  125  113  143  213  722   3  13
cat_Latn ca  815  294  216  189  168  159  149  137  126  116  105  154  118  832   2  11
hrv_Latn hr  467  312  215  190  165  173  162  150  138  126  113   99  198  751   2  11
mya_Mymr my  839  278  161  152  133  167  155  145  134  124  113    0   70  750   2  21
khm_Khmr km  300  917  594  523  438  175  160  148  135  121  109    0  361  905   2  13
lao_Laoo lo  691  327  198  175  143  187  175  163  149  135  123    0  200  850   2   9
"""

STOP_WORDS = {
    "rus_Cyrl": "в и на с года по году из был к не от что за для его как а он также до после",
    "cmn_Hani": "的 年 在 月 是 和 日 了 於 · 為 有 被 人 中 为 他 與 後 也 而 由",
    "deu_Latn": "der und die in von im den des mit das er dem als wurde für",
    "jpn_Jpan": "の に を は た て が と で 年 し ・ 月 れ さ",
    "spa_Latn": "de la en el y a que del los se por un con una las su",
    "fra_Latn": "de la le et à en l' des du les est d' un une il dans par au",
    "ita_Latn": "di e il la in a del che è della un per nel l' con da i una",
    "por_Latn": "de a e o em do da que um no uma com para na é foi",
    "pol_Latn": "w i na z do się roku od a jest przez po jako oraz o został był nie",
    "nld_Latn": "de van in het een en is op voor met door zijn werd hij uit",
    "ind_Latn": "dan yang di pada dari ini dengan adalah untuk dalam",
    "vie_Latn": "là và của một được trong năm các có loài này đã người",
    "fas_Arab": "در و ، به از که است این را با یک",
    "arb_Arab": "، في من على إلى عام أن مع أو هو عن التي كان بين ما كانت هي المتحدة بعد",
    "tur_Latn": "ve bir olarak bu ile için olan da de tarafından yılında sonra en daha ilk the",
    "tha_Thai": "ใน ที่ และ ของ เป็น มี การ ได้",
    "ukr_Cyrl": "у в на і з та до року за що",
    "ell_Grek": "του και το της η την από ο με τον να που των στην για στο σε είναι τη τα οι",
    "kor_Hang": "의 다 이 는 에 을 한 년 하 은 를 했 고 에서 가 있 으로 인 월 로 되",
    "ces_Latn": "v a se na je z s do",
    "swe_Latn": "i och är av en som den med på till att för",
    "hun_Latn": "a az és is egy volt hogy nem meg de magyar első el között",
    "ron_Latn": "de în a și din la o cu este un pe fost care al",
    "nob_Latn": "i og av som en er til på for ble med den det var han de å fra",
    "dan_Latn": "i og af en til er den at som på for med det blev var der fra de han et",
    "bul_Cyrl": "на и в е от за се г. с през да по",
    "fin_Latn": "ja on oli hän vuonna myös joka se ei sen ovat sekä mutta että tai vuoden kanssa hänen s. jälkeen the",
    "hin_Deva": "के में है की और से का को एक हैं पर",
    "ben_Beng": "এবং ও হয় করে একটি তিনি করা থেকে",
    "slk_Latn": "v a na sa je z roku s",
    "heb_Hebr": "של את על הוא עם בשנת גם היה היא לאחר לא ידי בין או כי",
    "lit_Latn": "m ir buvo į nuo iš d su yra lietuvos a iki o kaip kad apie po km",
    "bos_Latn": "je i u se na su od za da godine",
    "slv_Latn": "je v in na so se ki za leta z",
    "ekk_Latn": "ja on oli ta aastal eesti ka ning et mis kui aasta ei või see oma tema",
    "cat_Latn": "de el la a i d l' en d' que va els per un les una amb es",
    "hrv_Latn": "je u i se na su za od s a",
    "mya_Mymr": "သည် များ ကို တွင် ဖြစ် ၏ သော ခဲ့ နှင့် ရှိ တို့ မှာ ဦး ၌ က မ မှ",
    "khm_Khmr": "មាន បាន ដែល ជា និង នៅ របស់ ក្នុង ថា នេះ នៃ ហើយ ទៅ ដោយ",
    "lao_Laoo": "\u200b ແລະ ໃນ ຂອງ ເປັນ ທີ່ ໄດ້ ມີ",
}
