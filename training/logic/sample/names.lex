// The names of the imaginary film archive.
Night Ferry :- NP : night_ferry:film
Salt :- NP : salt:film
The Long Winter :- NP : the_long_winter:film
Paper Moons :- NP : paper_moons:film
Harbour Lights :- NP : harbour_lights:film
Red Orchard :- NP : red_orchard:film
Zero Hour :- NP : zero_hour:film
Glass River :- NP : glass_river:film
Ada Marsh :- NP : ada_marsh:person
Tomas Reyl :- NP : tomas_reyl:person
Ines Valko :- NP : ines_valko:person
Omar Teague :- NP : omar_teague:person
June Okoro :- NP : june_okoro:person
Piet Haldane :- NP : piet_haldane:person
Mira Solen :- NP : mira_solen:person
France :- NP : france:country
Japan :- NP : japan:country
Peru :- NP : peru:country
Kenya :- NP : kenya:country
Norway :- NP : norway:country
New Zealand :- NP : new_zealand:country
